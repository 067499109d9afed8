#include "http/link.h"

#include <strings.h>

#define BLANKS " \t"

static const char *skip_value(const char *p) {
    if (*p != '"')
        return p + strcspn(p, ";,");
    for (p++; *p && *p != '"'; p++)
        p += *p == '\\' && p[1];
    return p + (*p == '"');
}

static bool lists_next(const char *value, const char *end) {
    for (size_t length; value < end; value += length + 1) {
        length = BR_MIN(strcspn(value, BLANKS "\""), (size_t)(end - value));
        if (length == 4 && strncasecmp(value, "next", 4) == 0)
            return true;
    }
    return false;
}

/* Moves *at past the parameters of one link. Only the first `rel` counts. */
static bool is_next(const char **at) {
    bool found = false, has_relation = false;
    const char *p = *at;
    while (*(p += strspn(p, BLANKS)) == ';') {
        const char *name = p + 1 + strspn(p + 1, BLANKS);
        size_t length = strcspn(name, BLANKS "=;,");
        p = name + length + strspn(name + length, BLANKS);
        if (*p != '=')
            continue;
        const char *value = p + 1 + strspn(p + 1, BLANKS);
        p = skip_value(value);
        if (!has_relation && length == 3 && strncasecmp(name, "rel", 3) == 0) {
            has_relation = true;
            found = lists_next(value, p);
        }
    }
    *at = p;
    return found;
}

bool br__link_find_next(const char *line, struct br_buf *target) {
    for (const char *open, *close; (open = strchr(line, '<')) && (close = strchr(open, '>'));) {
        line = close + 1;
        if (is_next(&line)) {
            br__buf_add(target, open + 1, (size_t)(close - open - 1));
            return true;
        }
    }
    return false;
}
