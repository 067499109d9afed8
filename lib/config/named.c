#include "config/named.h"

#include <errno.h>
#include <sys/stat.h>

#include "http/url.h"

struct br_named br__named_look(const char *name) {
    struct br_named named = {.name = name};
    if (br__named_is_dash(&named) || br__url_has_scheme(name))
        return named;
    struct stat status;
    int result = lstat(name, &status);
    if ((named.is_link = result == 0 && S_ISLNK(status.st_mode)))
        result = stat(name, &status);
    named.mode = result < 0 ? 0 : status.st_mode;
    named.fault = result < 0 ? -errno : 0;
    return named;
}
