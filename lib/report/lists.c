#include "report/lists.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/draft.h"
#include "base/error.h"
#include "base/path.h"
#include "base/utf8.h"
#include "http/url.h"
#include "report/list_file.h"

#define CANNOT_WRITE "cannot write the list '%s'"

/* Puts `mark` before the extension. NULL when out of memory. */
static const char *marked_name(struct br_plan *plan, const char *path, const char *extension,
                               const char *mark) {
    struct br_buf name = {0};
    br__buf_printf(&name, "%.*s%s%s", (int)(extension - path), path, mark, extension);
    return br__plan_keep(plan, &name);
}

static bool name_unconfirmed(struct br_lists *lists, struct br_plan *plan) {
    const char *failed = plan->options.failed_to;
    if (!failed || !plan->options.post || br__draft_is_stream(failed))
        return true;
    return (lists->lists[BR_LIST_UNCONFIRMED].path =
                marked_name(plan, failed, br__path_extension(failed), ".unconfirmed"));
}

static struct br_error *name_partial(struct br_list *list, struct br_plan *plan) {
    if (br__draft_is_stream(list->path))
        return NULL;
    list->partial_path =
        marked_name(plan, list->path, br__output_extension(list->path), ".partial");
    return list->partial_path ? NULL : br_error_no_memory();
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
    for (struct br_list *list = lists->lists; !err && list < lists->lists + BR_LIST_COUNT; list++) {
        if (list->path)
            err = br_error_wrap(check_name(list->path, lists->options), CANNOT_WRITE, list->path);
        if (list->path && !err)
            err = name_partial(list, plan);
    }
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
    /* The list needs the exact name, with the secret that reports hide. */
    if (item->kind == BR_ITEM_URL && strcmp(item->name, item->outcome.item) != 0)
        list->readers.circle = BR_READERS_OWNER;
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

static void narrow_to_source(struct br_list *list, const char *source, bool is_in_new_folder,
                             const struct br_job_options *options) {
    if (br__url_is_web(source)) {
        /* What it takes a credential to fetch is not for everyone. */
        if (options->headers.count || strstr(source, "***"))
            list->readers.circle = BR_READERS_OWNER;
    } else if (strcmp(source, "-") == 0) {
        br__readers_narrow(&list->readers, "/dev/stdin");
    } else if (is_in_new_folder) {
        br__readers_narrow_by_way(&list->readers, source, list->path);
    } else {
        br__readers_narrow(&list->readers, source);
    }
}

/* A record is named "SOURCE#N". Every list is narrowed, since even an empty one has the header. */
static struct br_error *note_source(struct br_lists *lists, const struct br_item *item) {
    struct br_buf *last = &lists->source;
    const char *name = item->name, *end = memrchr(name, '#', item->length);
    size_t length = end ? (size_t)(end - name) : item->length;
    if (length == last->length && memcmp(name, br__buf_text(last), length) == 0)
        return NULL;
    size_t folder = (size_t)(br__path_base(name) - name);
    const char *old = br__buf_text(last);
    bool is_in_new_folder = !last->length ||
                            br__path_base(old) != old + BR_MIN(folder, last->length) ||
                            strncmp(name, old, folder) != 0;
    br__buf_clear(last);
    br__buf_add(last, name, length);
    for (struct br_list *list = lists->lists; list < lists->lists + BR_LIST_COUNT; list++)
        if (list->partial_path)
            narrow_to_source(list, br__buf_text(last), is_in_new_folder, lists->options);
    return br__buf_error(last);
}

struct br_error *br__lists_add(struct br_lists *lists, const struct br_item *item) {
    struct br_list *list = &lists->lists[kind_of(item)];
    bool is_record = item->kind == BR_ITEM_RECORD;
    if (!lists->first_frame)
        lists->first_frame = item->record.frame;
    if (is_record && (lists->options->good_to || lists->options->failed_to)) {
        struct br_error *err = note_source(lists, item);
        if (err)
            return err;
    }
    /* With --records, any other item stands for a source that broke off. */
    if (!list->path || item->kind == BR_ITEM_STANDARD_INPUT || lists->options->records != is_record)
        return NULL;
    return br_error_wrap(is_record ? add_record(lists, list, item) : add_name(lists, list, item),
                         CANNOT_WRITE, list->path);
}

/* A name that proves wrong only now is no reason to lose the records. */
static struct br_error *save_as(struct br_lists *lists, struct br_list *list, const char *path) {
    const struct br_frame *frame = list->frame ? list->frame : lists->first_frame;
    struct br_error *err =
        br__list_file_save(path, &list->spool, frame, &list->readers, lists->options);
    if (err)
        return br_error_wrap(err, CANNOT_WRITE, path);
    list->went_to_partial = path == list->partial_path;
    struct br_error *misnamed =
        list->frame ? br__list_file_check_name(path, frame->format, lists->options) : NULL;
    if (misnamed)
        err = br_error_new(BR_WRITE, "the list '%s' is written, but %s", path, misnamed->message);
    br_error_free(misnamed);
    return err;
}

static bool is_partial(const struct br_lists *lists, enum br_list_kind kind, enum br_stop stopped) {
    const struct br_list *list = &lists->lists[kind];
    if (!list->partial_path || stopped == BR_NOT_STOPPED || stopped == BR_STOPPED_BY_WINNER)
        return false;
    /* This list matters most after a stop, so it steps aside only for an older one. */
    if (kind == BR_LIST_UNCONFIRMED)
        return access(list->path, F_OK) == 0;
    /* Whoever stops at a failure wants to see it, but an export is still cut short by that. */
    if (stopped == BR_STOPPED_BY_FAILURES)
        return kind == BR_LIST_GOOD && lists->options->records;
    return true;
}

static void remove_partial(const struct br_list *list) {
    if (list->partial_path)
        unlink(list->partial_path);
}

static struct br_error *save_list(struct br_lists *lists, enum br_list_kind kind,
                                  enum br_stop stopped) {
    struct br_list *list = &lists->lists[kind];
    if (is_partial(lists, kind, stopped)) {
        if (access(list->path, F_OK) == 0)
            br__readers_narrow(&list->readers, list->path);
        return save_as(lists, list, list->partial_path);
    }
    struct br_error *err = save_as(lists, list, list->path);
    if (!err && !stopped)
        remove_partial(list);
    return err;
}

void br__lists_tell(const struct br_lists *lists) {
    const struct br_job_options *options = lists->options;
    for (const struct br_list *list = lists->lists; list < lists->lists + BR_LIST_COUNT; list++) {
        if (!list->went_to_partial || !options->on_notice)
            continue;
        struct br_buf text = {0};
        br__buf_printf(&text,
                       "the run did not finish, so its list is in '%s', and '%s' is left alone",
                       list->partial_path, list->path);
        options->on_notice(br__buf_text(&text), options->user);
        br__buf_release(&text);
    }
}

struct br_error *br__lists_save(struct br_lists *lists, enum br_stop stopped, bool knows_all) {
    struct br_error *err = NULL;
    for (enum br_list_kind kind = 0; kind < BR_LIST_COUNT; kind++) {
        struct br_list *list = &lists->lists[kind];
        bool is_needless = kind == BR_LIST_UNCONFIRMED && !list->spool.count;
        if (list->path && is_needless && knows_all) {
            unlink(list->path);
            remove_partial(list);
        }
        if (list->path && !is_needless)
            err = br__error_first(err, save_list(lists, kind, stopped));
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
    br__buf_release(&lists->source);
}
