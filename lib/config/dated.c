#include "config/dated.h"

#include <ctype.h>

enum stamp { DATE, TIME, NO_STAMP };
enum { STAMP_LENGTH = sizeof "{date}" - 1 };

static const char *const shapes[] = {[DATE] = "0000-00-00", [TIME] = "000000"};

static enum stamp stamp_at(const char *text) {
    if (*text != '{' || strchr(text, '/'))
        return NO_STAMP;
    if (strncmp(text, "{date}", STAMP_LENGTH) == 0)
        return DATE;
    return strncmp(text, "{time}", STAMP_LENGTH) == 0 ? TIME : NO_STAMP;
}

bool br__dated_has_stamp(const char *path) {
    while (*path && stamp_at(path) == NO_STAMP)
        path++;
    return *path;
}

void br__dated_add(struct br_buf *out, const char *path, time_t now) {
    struct tm local;
    localtime_r(&now, &local);
    while (*path) {
        enum stamp stamp = stamp_at(path);
        if (stamp == DATE)
            br__buf_printf(out, "%04d-%02d-%02d", local.tm_year + 1900, local.tm_mon + 1,
                           local.tm_mday);
        else if (stamp == TIME)
            br__buf_printf(out, "%02d%02d%02d", local.tm_hour, local.tm_min, local.tm_sec);
        else
            br__buf_add_char(out, *path);
        path += stamp == NO_STAMP ? 1 : STAMP_LENGTH;
    }
}

/* What follows the part of `text` that has this shape, or NULL. */
static const char *skip_shape(const char *text, const char *shape) {
    for (; *shape; shape++, text++)
        if (*shape == '0' ? !isdigit((unsigned char)*text) : *text != *shape)
            return NULL;
    return text;
}

bool br__dated_matches(const char *pattern, const char *path) {
    while (path && *pattern) {
        enum stamp stamp = stamp_at(pattern);
        if (stamp != NO_STAMP)
            path = skip_shape(path, shapes[stamp]);
        else if (*path++ != *pattern)
            return false;
        pattern += stamp == NO_STAMP ? 1 : STAMP_LENGTH;
    }
    return path && !*path;
}
