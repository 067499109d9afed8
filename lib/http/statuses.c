#include "http/statuses.h"

#include <stdlib.h>
#include <string.h>

/* Moves *text past one status and the spaces around it. 0 if there is none. */
static long take_status(const char **text) {
    const char *start = *text + strspn(*text, " ");
    size_t digits = strspn(start, "0123456789");
    *text = start + digits + strspn(start + digits, " ");
    return digits == 3 ? strtol(start, NULL, 10) : 0;
}

struct br_error *br__statuses_parse(struct br_statuses *statuses, const char *text) {
    *statuses = (struct br_statuses){0};
    for (const char *at = text;; at++) {
        long first = take_status(&at), last = first;
        if (*at == '-') {
            at++;
            last = take_status(&at);
        }
        if (first < BR_FIRST_STATUS || last < first || (*at && *at != ','))
            return br_error_new(BR_USAGE, "'%s' is no list of statuses, such as 200-299,404", text);
        while (first <= last)
            statuses->has[first++] = true;
        if (!*at)
            return NULL;
    }
}
