#include "report/lists.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/draft.h"
#include "base/error.h"
#include "base/path.h"
#include "base/utf8.h"
#include "report/list_file.h"

#define CANNOT_WRITE "cannot write the list '%s'"

static bool name_unconfirmed(struct br_lists *lists, struct br_plan *plan) {
    const char *failed = plan->options.failed_to;
    if (!failed || !plan->options.post || br__draft_is_stream(failed))
        return true;
    const char *extension = br__path_extension(failed);
    struct br_buf name = {0};
    br__buf_printf(&name, "%.*s.unconfirmed%s", (int)(extension - failed), failed, extension);
    return (lists->lists[BR_LIST_UNCONFIRMED].path = br__plan_keep(plan, &name));
}

/* Only a named file shows its format before the run. */
static struct br_error *check_name(const char *path, const struct br_job_options *options) {
    if (br__packing_of(path, &(size_t){strlen(path)}))
        return br_error_new(BR_USAGE, "lists are not packed");
    struct br_error *err = NULL;
    for (size_t i = 0; !err && options->records && i < options->sources.count; i++) {
        const char *source = options->sources.items[i];
        size_t length = strlen(source);
        br__packing_of(source, &length);
        if (br__stamp_at(source).inode)
            err = br__list_file_check_name(path, br__format_of(source, length), options);
    }
    return err;
}

struct br_error *br__lists_init(struct br_lists *lists, struct br_plan *plan) {
    lists->options = &plan->options;
    lists->lists[BR_LIST_GOOD].path = plan->options.good_to;
    lists->lists[BR_LIST_FAILED].path = plan->options.failed_to;
    struct br_error *err = name_unconfirmed(lists, plan) ? NULL : br_error_no_memory();
    for (struct br_list *list = lists->lists; !err && list < lists->lists + BR_LIST_COUNT; list++)
        if (list->path)
            err = br_error_wrap(check_name(list->path, lists->options), CANNOT_WRITE, list->path);
    return err;
}

struct br_error *br__lists_open(struct br_lists *lists, const struct br_spool *like) {
    struct br_error *err = NULL;
    for (struct br_list *list = lists->lists; !err && list < lists->lists + BR_LIST_COUNT; list++) {
        list->spool =
            (struct br_spool){.folder = like->folder, .highest_index = like->highest_index};
        if (list->path)
            err = br_error_wrap(br__draft_probe(list->path), CANNOT_WRITE, list->path);
    }
    return err;
}

static enum br_list_kind kind_of(const struct br_item *item) {
    const struct br_error *error = item->outcome.error;
    if (!error)
        return BR_LIST_GOOD;
    bool in_doubt =
        error->code == BR_UNCONFIRMED || (item->may_be_stored && error->code != BR_EXPECTATION);
    return in_doubt ? BR_LIST_UNCONFIRMED : BR_LIST_FAILED;
}

/* Without the byte order mark and the last line end, which differ with the program that saved it.
 */
static size_t bare_head(const struct br_frame *frame, const char **head) {
    *head = frame->head + br__utf8_bom_length(frame->head, frame->length);
    const char *end = frame->head + frame->length;
    while (end > *head && (end[-1] == '\n' || end[-1] == '\r'))
        end--;
    return (size_t)(end - *head);
}

static bool shares_frame(const struct br_list *list, const struct br_frame *frame) {
    if (frame == list->frame)
        return true;
    const char *ours, *theirs;
    size_t length = bare_head(list->frame, &ours);
    return bare_head(frame, &theirs) == length && memcmp(ours, theirs, length) == 0 &&
           br__list_file_format(list->path, frame->format) ==
               br__list_file_format(list->path, list->frame->format);
}

static struct br_error *add_record(struct br_lists *lists, struct br_list *list,
                                   const struct br_item *item) {
    const struct br_record *record = &item->record;
    if (!list->frame)
        list->frame = record->frame;
    if (record->text_length && shares_frame(list, record->frame))
        return br__spool_add(&list->spool, item->outcome.index, false, record->text,
                             record->text_length);
    lists->left_out++;
    return NULL;
}

static struct br_error *add_name(struct br_lists *lists, struct br_list *list,
                                 const struct br_item *item) {
    const char *name = item->outcome.moved ? item->outcome.moved : item->name;
    bool by_lines = !lists->options->null_separated;
    /* Its halves would read as the names of other files. */
    if (by_lines && strpbrk(name, "\r\n")) {
        lists->left_out++;
        return NULL;
    }
    struct br_buf *line = &lists->line;
    br__buf_clear(line);
    /* Else the line could pass for a comment or a blank one. */
    if (by_lines && strchr("# \t", *name) && br__stamp_at(name).inode)
        br__buf_add_text(line, "./");
    br__buf_add_text(line, name);
    return line->failed
               ? br_error_no_memory()
               : br__spool_add(&list->spool, item->outcome.index, false, line->data, line->length);
}

struct br_error *br__lists_add(struct br_lists *lists, const struct br_item *item) {
    struct br_list *list = &lists->lists[kind_of(item)];
    bool is_record = item->kind == BR_ITEM_RECORD;
    if (!lists->first_frame)
        lists->first_frame = item->record.frame;
    /* With --records, any other item stands for a source that broke off. */
    if (!list->path || item->kind == BR_ITEM_STANDARD_INPUT || lists->options->records != is_record)
        return NULL;
    return br_error_wrap(is_record ? add_record(lists, list, item) : add_name(lists, list, item),
                         CANNOT_WRITE, list->path);
}

/* A name that proves wrong only now is no reason to lose the records. */
static struct br_error *save_list(struct br_lists *lists, struct br_list *list) {
    const struct br_frame *frame = list->frame ? list->frame : lists->first_frame;
    struct br_error *err = br__list_file_save(list->path, &list->spool, frame, lists->options);
    if (err || !list->frame)
        return br_error_wrap(err, CANNOT_WRITE, list->path);
    struct br_error *misnamed = br__list_file_check_name(list->path, frame->format, lists->options);
    if (misnamed)
        err = br_error_new(BR_WRITE, "the list '%s' is written, but %s", list->path,
                           misnamed->message);
    br_error_free(misnamed);
    return err;
}

struct br_error *br__lists_save(struct br_lists *lists, bool knows_all) {
    struct br_error *err = NULL;
    for (enum br_list_kind kind = 0; kind < BR_LIST_COUNT; kind++) {
        struct br_list *list = &lists->lists[kind];
        bool is_needless = kind == BR_LIST_UNCONFIRMED && !list->spool.count;
        if (list->path && is_needless && knows_all)
            unlink(list->path);
        if (list->path && !is_needless)
            err = br__error_first(err, save_list(lists, list));
    }
    if (err || !lists->left_out)
        return err;
    return br_error_new(BR_WRITE, "the lists lack %" PRIu64 " of their items: %s", lists->left_out,
                        lists->options->records
                            ? "a record that is too large, or has another header or format than "
                              "the first, cannot go there"
                            : "a name holds a line break; add -0 to separate names with NUL");
}

void br__lists_release(struct br_lists *lists) {
    for (size_t i = 0; i < BR_LIST_COUNT; i++)
        br__spool_release(&lists->lists[i].spool);
    br__buf_release(&lists->line);
}
