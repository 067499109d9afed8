#include "report/lists.h"

#include <inttypes.h>

#include "base/draft.h"
#include "base/error.h"

#define CANNOT_WRITE "cannot write the list '%s'"

struct br_error *br__lists_probe(const struct br_lists *lists) {
    struct br_error *err = NULL;
    for (size_t i = 0; !err && i < BR_COUNT(lists->paths); i++)
        if (lists->paths[i])
            err = br_error_wrap(br__draft_probe(lists->paths[i]), CANNOT_WRITE, lists->paths[i]);
    return err;
}

struct br_error *br__lists_add(struct br_lists *lists, const struct br_item *item) {
    bool failed = item->outcome.error;
    if (!lists->paths[failed] || item->kind == BR_ITEM_STANDARD_INPUT)
        return NULL;
    const char *name = item->outcome.moved ? item->outcome.moved : item->name;
    /* Its halves would read as the names of other files. */
    if (!lists->null_separated && strpbrk(name, "\r\n")) {
        lists->left_out++;
        return NULL;
    }
    return br_error_wrap(
        br__spool_add(&lists->spool, item->outcome.index, failed, name, strlen(name)), CANNOT_WRITE,
        lists->paths[failed]);
}

static struct br_error *save_list(struct br_lists *lists, bool failed) {
    struct br_draft draft = {0};
    struct br_error *err = br__draft_open(&draft, lists->paths[failed]);
    for (uint64_t index = 0;
         !err && br__draft_spill(&draft) &&
         br__spool_copy_next(&lists->spool, &index, failed, "", &draft.pending, &err);)
        br__buf_add_char(&draft.pending, lists->null_separated ? '\0' : '\n');
    if (!err)
        err = br__draft_publish(&draft);
    br__draft_release(&draft);
    return br_error_wrap(err, CANNOT_WRITE, lists->paths[failed]);
}

struct br_error *br__lists_save(struct br_lists *lists) {
    struct br_error *err = NULL;
    for (size_t i = 0; i < BR_COUNT(lists->paths); i++)
        if (lists->paths[i])
            err = br__error_first(err, save_list(lists, i));
    if (err || !lists->left_out)
        return err;
    return br_error_new(BR_WRITE,
                        "names that hold a line break (%" PRIu64 ") are missing from the lists; "
                        "add -0 to separate names with NUL",
                        lists->left_out);
}
