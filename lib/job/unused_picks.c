#include "job/unused_picks.h"

#include <stdlib.h>

#include "format/json/json_buffer.h"

struct br_error *br__unused_picks_init(struct br_unused_picks *unused, struct br_strings picks) {
    if (!picks.count)
        return NULL;
    unused->picks = calloc(picks.count, sizeof *unused->picks);
    if (!unused->picks)
        return br_error_no_memory();
    memcpy((void *)unused->picks, (const void *)picks.items, picks.count * sizeof *picks.items);
    unused->count = picks.count;
    return NULL;
}

static bool has_value_for(const struct br_value *object, const char *pick) {
    size_t length = strcspn(pick, "=");
    BR_EACH_KEY (key, object)
        if (key->length == length && memcmp(key->text, pick, length) == 0)
            return true;
    return false;
}

void br__unused_picks_cross_off(struct br_unused_picks *unused, const char *picked) {
    if (!unused->count)
        return;
    br__buf_clear(&unused->text);
    br__buf_add_text(&unused->text, picked);
    /* Out of memory, no notice is better than an untrue one. */
    if (br__json_parse_buffer(&unused->text, &unused->tree, NULL)) {
        unused->count = 0;
        return;
    }
    size_t kept = 0;
    for (size_t i = 0; i < unused->count; i++)
        if (!has_value_for(unused->tree.values, unused->picks[i]))
            unused->picks[kept++] = unused->picks[i];
    unused->count = kept;
}

void br__unused_picks_tell(const struct br_unused_picks *unused,
                           const struct br_callbacks *callbacks) {
    for (size_t i = 0; i < unused->count; i++)
        br__notice(callbacks, "no item has a value for --pick '%s'", unused->picks[i]);
}

void br__unused_picks_release(struct br_unused_picks *unused) {
    free((void *)unused->picks);
    br__buf_release(&unused->text);
    br__tree_release(&unused->tree);
}
