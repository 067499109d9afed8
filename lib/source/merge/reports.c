/* The JSON reports of shards, as a source of items that are settled already. */
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "item/entry.h"
#include "source/choice.h"
#include "source/merge/report_pass.h"

static struct br_error *add_list(struct br_intake *intake, struct br_report_pass *pass,
                                 const char *path, const char *pointer) {
    struct br_json_stream *stream = &pass->stream;
    struct br_error *err = br__report_pass_open(pass, path, pointer);
    if (!err && (br__json_stream_peek(stream) != '[' || !br__json_stream_enter(stream)))
        return br__report_pass_error(pass);
    for (const struct br_value *entry; !err && (entry = br__json_stream_next(stream));) {
        struct br_item *item;
        if ((err = br__entry_to_item(entry, &item)))
            break;
        item->carried = true;
        intake->next_index = BR_MAX(intake->next_index, item->outcome.index + 1);
        err = br__intake_put(intake, item);
    }
    return err || !stream->failed ? err : br__report_pass_error(pass);
}

static struct br_error *add_report(struct br_intake *intake, const char *path) {
    struct br_report_pass pass = {0};
    struct br_error *err = add_list(intake, &pass, path, "/good");
    if (!err)
        err = add_list(intake, &pass, path, "/failed");
    if (!err && !br__json_stream_finish(&pass.stream))
        err = br__report_pass_error(&pass);
    br__report_pass_close(&pass);
    return err;
}

/* A report that breaks off is reported last, when it is known which index is free for that. */
struct br_error *br__reports_source(struct br_intake *intake, const struct br_named *named) {
    (void)named;
    const struct br_names *paths = &intake->settings->named;
    struct br_error **breaks = calloc(paths->count, sizeof *breaks), *err = NULL;
    if (!breaks)
        return br_error_no_memory();
    for (size_t i = 0; i < paths->count; i++)
        if (access(paths->all[i].name, F_OK) == 0) /* the job tells of a missing shard */
            breaks[i] = add_report(intake, paths->all[i].name);
    for (size_t i = 0; i < paths->count; i++)
        err = br__error_first(err, br__intake_add_break(intake, paths->all[i].name, breaks[i]));
    free(breaks);
    return err;
}
