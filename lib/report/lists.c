#include "report/lists.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/draft.h"
#include "base/error.h"
#include "base/path.h"
#include "http/url.h"
#include "report/list_file.h"

#define CANNOT_WRITE "cannot write the list '%s'"

/* The rows of a sheet are listed as CSV, whose quotes would come back as part of the cells. */
static struct br_error *check_quotes(const struct br_list_settings *settings) {
    if (settings->reader->options.quote != BR_QUOTE_NONE)
        return NULL;
    return br_error_new(BR_USAGE, "--quote none would misread the rows of a workbook there; give "
                                  "workbooks a job without that option");
}

/* Only a named file shows its format before the run. */
static struct br_error *check_name(const char *path, const struct br_list_settings *settings) {
    if (br__packing_of(path, &(size_t){strlen(path)}))
        return br_error_new(BR_USAGE, "lists are not packed");
    struct br_error *err = NULL;
    for (size_t i = 0; !err && settings->hold_records && i < settings->sources.count; i++) {
        const struct br_named *source = &settings->sources.all[i];
        const struct br_glob_path name = {.given = source->name,
                                          .below = br__path_base(source->name)};
        const struct br_format *format =
            br__formats_choose(&settings->reader->formats, name).format;
        if (!S_ISREG(source->mode) || !format)
            continue;
        err = br__list_file_check_name(path, format, settings);
        if (!err && format->listed_as)
            err = check_quotes(settings);
    }
    return err;
}

struct br_error *br__lists_init(struct br_lists *lists, const struct br_list_settings *settings) {
    lists->settings = settings;
    struct br_error *err = NULL;
    for (size_t kind = 0; !err && kind < BR_LIST_COUNT; kind++) {
        struct br_list *list = &lists->lists[kind];
        list->path = settings->paths[kind].whole;
        list->partial_path = settings->paths[kind].partial;
        if (list->path && kind == BR_LIST_RESULTS)
            err = br_error_wrap(br__results_init(&lists->results, list->path, settings),
                                CANNOT_WRITE, list->path);
        else if (list->path)
            err = br_error_wrap(check_name(list->path, settings), CANNOT_WRITE, list->path);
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

static enum br_list_kind kind_of(const struct br_lists *lists, const struct br_item *item) {
    const struct br_error *error = item->outcome.error;
    if (!error)
        return BR_LIST_GOOD;
    if (error->code == BR_DUPLICATE && lists->lists[BR_LIST_DUPLICATE].path)
        return BR_LIST_DUPLICATE;
    bool in_doubt =
        error->code == BR_UNCONFIRMED || (item->may_be_stored && error->code != BR_EXPECTATION);
    return in_doubt ? BR_LIST_UNCONFIRMED : BR_LIST_FAILED;
}

/* Without the last line end, which differs with the program that saved it. */
static size_t bare_head_length(const struct br_frame *frame) {
    size_t length = frame->head_length;
    while (length && (frame->head[length - 1] == '\n' || frame->head[length - 1] == '\r'))
        length--;
    return length;
}

static bool shares_frame(const struct br_list *list, const struct br_origin *origin) {
    if (origin == list->origin)
        return true;
    const struct br_frame *ours = &list->origin->frame, *theirs = &origin->frame;
    size_t length = bare_head_length(ours);
    return bare_head_length(theirs) == length && memcmp(ours->head, theirs->head, length) == 0 &&
           br__list_file_format(list->path, origin->format) ==
               br__list_file_format(list->path, list->origin->format);
}

static bool is_same_encoding(const char *a, const char *b) {
    return a == b || (a && b && strcmp(a, b) == 0);
}

static bool holds_rejects(const struct br_lists *lists, const struct br_list *list) {
    return list != &lists->lists[BR_LIST_GOOD];
}

static struct br_error *add_record(struct br_lists *lists, struct br_list *list,
                                   const struct br_item *item) {
    const struct br_record *record = &item->record;
    const struct br_origin *origin = record->origin;
    if (!list->origin)
        list->origin = br__origin_ref(record->origin);
    if (!is_same_encoding(list->origin->encoding.name, origin->encoding.name))
        list->has_mixed_encodings = true;
    if (!record->length || !shares_frame(list, origin)) {
        lists->left_out++;
        return NULL;
    }
    list->has_converted |= origin->format->listed_as != NULL;
    bool is_known = origin == list->origin && list->spool.count;
    bool is_foreign = origin->frame.header && !is_known &&
                      !br__list_spelling_join(&list->spelling, origin->frame.header,
                                              &lists->settings->reader->options);
    bool is_unsure = is_foreign || record->has_two_way_cell;
    uint64_t index = item->outcome.index;
    if (!origin->format->add_reject || !holds_rejects(lists, list))
        return br__spool_add(&list->spool, index, is_unsure, record->text, record->length);
    struct br_buf *line = &lists->line;
    br__buf_clear(line);
    origin->format->add_reject(line, &origin->frame, record->text, record->length);
    return line->failed ? br_error_no_memory()
                        : br__spool_add(&list->spool, index, is_unsure, line->data, line->length);
}

static struct br_error *add_name(struct br_lists *lists, struct br_list *list,
                                 const struct br_item *item) {
    const char *name = item->outcome.moved ? item->outcome.moved : item->name;
    bool by_lines = !lists->settings->null_separated;
    /* Its halves would read as the names of other files. */
    if (by_lines && strpbrk(name, "\r\n")) {
        lists->left_out++;
        return NULL;
    }
    /* The list needs the exact name, with the secret that reports hide. */
    if (strcmp(item->name, item->outcome.item) != 0)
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
                             const struct br_list_settings *settings) {
    if (br__url_is_web(source)) {
        /* What it takes a credential to fetch is not for everyone. */
        if (settings->urls_are_private || strstr(source, "***"))
            list->readers.circle = BR_READERS_OWNER;
    } else if (strcmp(source, "-") == 0) {
        br__readers_narrow(&list->readers, "/dev/stdin");
    } else if (is_in_new_folder) {
        br__readers_narrow_by_way(&list->readers, source, list->path);
    } else {
        br__readers_narrow(&list->readers, source);
    }
}

/* Every list is narrowed, since even an empty one has the header. */
static void note_origin(struct br_lists *lists, struct br_origin *origin) {
    const char *name = br__origin_file(origin);
    const char *last = lists->last_origin ? br__origin_file(lists->last_origin) : NULL;
    size_t folder = (size_t)(br__path_base(name) - name);
    bool is_in_new_folder =
        !last || (size_t)(br__path_base(last) - last) != folder || strncmp(name, last, folder) != 0;
    for (struct br_list *list = lists->lists; list < lists->lists + BR_LIST_COUNT; list++)
        if (list->partial_path)
            narrow_to_source(list, name, is_in_new_folder, lists->settings);
    if (!lists->first_origin)
        lists->first_origin = br__origin_ref(origin);
    br__origin_release(lists->last_origin);
    lists->last_origin = br__origin_ref(origin);
}

static struct br_error *add_result(struct br_lists *lists, const struct br_item *item) {
    struct br_list *list = &lists->lists[BR_LIST_RESULTS];
    if (!list->path)
        return NULL;
    return br_error_wrap(br__results_add(&lists->results, &list->spool, item), CANNOT_WRITE,
                         list->path);
}

struct br_error *br__lists_add(struct br_lists *lists, const struct br_item *item) {
    struct br_list *list = &lists->lists[kind_of(lists, item)];
    bool is_record = item->kind == BR_ITEM_RECORD;
    if (is_record && item->record.origin != lists->last_origin)
        note_origin(lists, item->record.origin);
    struct br_error *err = add_result(lists, item);
    if (err)
        return err;
    /* With --records, any other item stands for a source that broke off. */
    if (!list->path || item->kind == BR_ITEM_PIPE || lists->settings->hold_records != is_record)
        return NULL;
    return br_error_wrap(is_record ? add_record(lists, list, item) : add_name(lists, list, item),
                         CANNOT_WRITE, list->path);
}

/* Why a list that has been written would not be read as it was meant, if it would not. */
static struct br_error *find_misfit(const struct br_lists *lists, const struct br_list *list,
                                    const char *path) {
    if (!list->origin)
        return NULL;
    struct br_error *err = br__list_file_check_name(path, list->origin->format, lists->settings);
    if (!err && list->has_converted)
        err = check_quotes(lists->settings);
    if (!err && list->spelling.marked_count && !holds_rejects(lists, list))
        err = br_error_new(BR_USAGE,
                           "its tables differ in their decimal mark or order of dates, so %" PRIu64
                           " of its cells are marked; give each kind of table a job of its own",
                           list->spelling.marked_count);
    return err;
}

/* A misfit that shows only now is no reason to lose the records. */
static struct br_error *save_as(struct br_lists *lists, struct br_list *list, const char *path) {
    struct br_list_content content = {.entries = &list->spool,
                                      .origin = list->origin ? list->origin : lists->first_origin,
                                      .spelling = &list->spelling,
                                      .holds_rejects = holds_rejects(lists, list)};
    /* UTF-8 holds any character, and its mark wins over whatever --encoding says. */
    if (list->has_mixed_encodings)
        content.encoding.has_mark = true;
    else if (content.origin)
        content.encoding = content.origin->encoding;
    struct br_error *err =
        list == &lists->lists[BR_LIST_RESULTS]
            ? br__results_save(&lists->results, path, &list->spool, &list->readers)
            : br__list_file_save(path, &content, &list->readers, lists->settings);
    if (err)
        return br_error_wrap(err, CANNOT_WRITE, path);
    list->went_to_partial = path == list->partial_path;
    struct br_error *misfit = find_misfit(lists, list, path);
    if (misfit)
        err = br_error_new(BR_WRITE, "the list '%s' is written, but %s", path, misfit->message);
    br_error_free(misfit);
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
        return kind == BR_LIST_RESULTS || (kind == BR_LIST_GOOD && lists->settings->hold_records);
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
    for (const struct br_list *list = lists->lists; list < lists->lists + BR_LIST_COUNT; list++)
        if (list->went_to_partial)
            br__notice(lists->settings->callbacks,
                       "the run did not finish, so its list is in '%s', and '%s' is left alone",
                       list->partial_path, list->path);
}

struct br_error *br__lists_save(struct br_lists *lists, enum br_stop stopped, bool knows_all) {
    struct br_error *err = NULL;
    for (enum br_list_kind kind = 0; kind < BR_LIST_COUNT; kind++) {
        struct br_list *list = &lists->lists[kind];
        bool is_needless =
            (kind == BR_LIST_UNCONFIRMED || kind == BR_LIST_DUPLICATE) && !list->spool.count;
        if (list->path && is_needless && (kind == BR_LIST_UNCONFIRMED ? knows_all : !stopped)) {
            unlink(list->path);
            remove_partial(list);
        }
        if (list->path && !is_needless)
            err = br__error_first(err, save_list(lists, kind, stopped));
    }
    if (err || !lists->left_out)
        return err;
    return br_error_new(BR_WRITE, "the lists lack %" PRIu64 " of their items: %s", lists->left_out,
                        lists->settings->hold_records
                            ? "a record that is too large, or has another header or format than "
                              "the first, cannot go there"
                            : "a name holds a line break; add -0 to separate names with NUL");
}

void br__lists_release(struct br_lists *lists) {
    for (size_t i = 0; i < BR_LIST_COUNT; i++) {
        br__spool_release(&lists->lists[i].spool);
        br__list_spelling_release(&lists->lists[i].spelling);
        br__origin_release(lists->lists[i].origin);
    }
    br__origin_release(lists->first_origin);
    br__origin_release(lists->last_origin);
    br__buf_release(&lists->line);
    br__results_release(&lists->results);
}
