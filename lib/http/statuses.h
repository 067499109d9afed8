/* A set of HTTP statuses. */
#ifndef BR_HTTP_STATUSES_H
#define BR_HTTP_STATUSES_H

#include <batchrun/error.h>

enum { BR_FIRST_STATUS = 100, BR_LAST_STATUS = 999 };

struct br_statuses {
    bool has[BR_LAST_STATUS + 1];
};

/** From text such as "200-299,404". */
struct br_error *br__statuses_parse(struct br_statuses *statuses, const char *text);

static inline bool br__status_is_success(int64_t status) {
    return status >= 200 && status <= 299;
}

#endif
