/* Secrets in addresses and headers, which a job sends but never shows or stores. */
#ifndef BATCHRUN_SECRET_H
#define BATCHRUN_SECRET_H

#include <stddef.h>

struct br_secret {
    /** What the options hold in its place, such as "***TOKEN***". It needs no escape in a URL. */
    const char *stand_in;
    /** It is percent-encoded in a login and after "=", and else sent as it is. */
    const char *value;
    /**
     * The address or the header line that holds the stand-in. The value goes only into addresses
     * of that origin, or into headers of that name. It cannot be part of the origin itself.
     */
    const char *within;
};

struct br_secrets {
    const struct br_secret *items;
    size_t count;
};

#endif
