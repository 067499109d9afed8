#include "base/uri_map.h"

#include "base/path.h"
#include "base/text.h"

struct br_error *br__uri_maps_check(struct br_uri_maps maps) {
    for (size_t i = 0; i < maps.count; i++) {
        const char *map = maps.items[i], *equals = strchr(map, '=');
        if (!equals || equals == map || !equals[1])
            return br_error_new(BR_USAGE, "--schema-map needs URI=PATH, found '%s'", map);
    }
    return NULL;
}

/* How much of `uri` a map covers, or 0. A prefix ends at a slash or a colon. */
static size_t covered_length(const char *map, const char *uri, const char **path) {
    size_t whole = strlen(uri);
    /* An address with a query has an equals sign of its own. */
    bool is_exact = strncmp(map, uri, whole) == 0 && map[whole] == '=';
    size_t length = is_exact ? whole : strcspn(map, "=");
    *path = map + length + 1;
    length -= length && map[length - 1] == '#';
    if (!length || strncmp(map, uri, length) != 0)
        return 0;
    return !uri[length] || uri[length] == '/' || strchr("/:", uri[length - 1]) ? length : 0;
}

bool br__uri_maps_locate(struct br_uri_maps maps, const char *uri, struct br_buf *path) {
    const char *start = NULL, *mapped;
    size_t longest = 0;
    for (size_t i = 0; i < maps.count; i++) {
        size_t length = covered_length(maps.items[i], uri, &mapped);
        if (length > longest) {
            longest = length;
            start = mapped;
        }
    }
    if (!start)
        return false;
    br__buf_add_text(path, start);
    const char *rest = uri + longest;
    if (*rest) {
        br__path_add(path, "");
        rest += *rest == '/';
    }
    br__text_add_percent_decoded(path, rest, strlen(rest));
    return true;
}
