#include "report/lists.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/draft.h"
#include "base/error.h"
#include "base/path.h"

#define CANNOT_WRITE "cannot write the list '%s'"

struct br_error *br__lists_init(struct br_lists *lists, struct br_plan *plan) {
    const struct br_job_options *options = lists->options = &plan->options;
    const char *failed = lists->lists[BR_LIST_FAILED].path = options->failed_to;
    lists->lists[BR_LIST_GOOD].path = options->good_to;
    if (!failed || !options->post || br__draft_is_stream(failed))
        return NULL;
    const char *extension = br__path_extension(failed);
    struct br_buf name = {0};
    br__buf_printf(&name, "%.*s.unconfirmed%s", (int)(extension - failed), failed, extension);
    const char *path = name.failed ? NULL : br__arena_copy(&plan->arena, name.data, name.length);
    br__buf_release(&name);
    return (lists->lists[BR_LIST_UNCONFIRMED].path = path) ? NULL : br_error_no_memory();
}

struct br_error *br__lists_open(struct br_lists *lists, const struct br_spool *like) {
    struct br_error *err = NULL;
    for (struct br_list *list = lists->lists; !err && list < lists->lists + BR_LIST_COUNT; list++) {
        list->spool =
            (struct br_spool){.folder = like->folder, .highest_index = like->highest_index};
        if (list->path)
            err = br_error_wrap(br__packing_of(list->path, &(size_t){strlen(list->path)})
                                    ? br_error_new(BR_USAGE, "lists are not packed")
                                    : br__draft_probe(list->path),
                                CANNOT_WRITE, list->path);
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

static bool same_frame(const struct br_frame *a, const struct br_frame *b) {
    return a == b || (a->format == b->format && a->length == b->length &&
                      memcmp(a->head, b->head, a->length) == 0);
}

/* False if the item cannot be part of this list. */
static bool text_for(struct br_lists *lists, struct br_list *list, const struct br_item *item,
                     const char **text, size_t *length) {
    if (item->kind != BR_ITEM_RECORD) {
        *text = item->outcome.moved ? item->outcome.moved : item->name;
        *length = strlen(*text);
        /* Its halves would read as the names of other files. */
        return lists->options->null_separated || !strpbrk(*text, "\r\n");
    }
    *text = item->record.text;
    *length = item->record.text_length;
    list->frame = list->frame ? list->frame : item->record.frame;
    return *length && same_frame(list->frame, item->record.frame);
}

struct br_error *br__lists_add(struct br_lists *lists, const struct br_item *item) {
    struct br_list *list = &lists->lists[kind_of(item)];
    if (!lists->first_frame)
        lists->first_frame = item->record.frame;
    /* With --records, any other item stands for a source that broke off. */
    if (!list->path || item->kind == BR_ITEM_STANDARD_INPUT ||
        lists->options->records != (item->kind == BR_ITEM_RECORD))
        return NULL;
    const char *text;
    size_t length;
    if (!text_for(lists, list, item, &text, &length)) {
        lists->left_out++;
        return NULL;
    }
    list->count++;
    return br_error_wrap(br__spool_add(&list->spool, item->outcome.index, false, text, length),
                         CANNOT_WRITE, list->path);
}

/* What stands before, between and after the entries of one list. */
struct layout {
    const char *head, *between, *end;
    size_t head_length;
    char terminator;
    bool is_yaml, is_one_line;
};

static struct layout layout_of(const struct br_lists *lists, const struct br_list *list) {
    const struct br_frame *frame = list->frame ? list->frame : lists->first_frame;
    struct layout layout = {.head = "", .between = "", .end = "", .terminator = '\n'};
    if (!lists->options->records && lists->options->null_separated)
        layout.terminator = '\0';
    if (!frame)
        return layout;
    layout.is_one_line = br__format_of(list->path, strlen(list->path))->read == br__jsonl_read;
    if (frame->format->read == br__json_read && !layout.is_one_line)
        return (struct layout){
            .head = "[\n", .head_length = 2, .between = ",", .end = "]\n", .terminator = '\n'};
    layout.head = frame->head;
    layout.head_length = frame->length;
    layout.is_one_line = layout.is_one_line && frame->format->read == br__json_read;
    layout.is_yaml = frame->format->read == br__yaml_read;
    return layout;
}

static void end_line(struct br_buf *text, char terminator) {
    if (text->length && (!terminator || !strchr("\r\n", text->data[text->length - 1]) ||
                         !text->data[text->length - 1]))
        br__buf_add_char(text, terminator);
}

static void dress_entry(struct br_buf *out, struct br_buf *entry, const struct layout *layout) {
    const char *text = br__buf_text(entry);
    if (layout->is_yaml && strncmp(text, "---", 3) != 0 && *text != '%')
        br__buf_add_text(out, "---\n");
    for (size_t i = 0; layout->is_one_line && i < entry->length; i++)
        if (text[i] == '\n' || text[i] == '\r')
            entry->data[i] = ' ';
    br__buf_add(out, text, entry->length);
    out->failed = out->failed || entry->failed;
    end_line(out, layout->terminator);
}

/* Back into the input's encoding, so that the same command reads the list right. */
static void add_encoded(struct br_buf *out, struct br_buf *text, iconv_t *converter) {
    char *from = text->data;
    out->failed = out->failed || text->failed;
    if (!converter)
        br__buf_add(out, from, text->length);
    for (size_t left = converter ? text->length : 0; left && br__buf_reserve(out, 4 * left + 16);) {
        char *to = out->data + out->length;
        size_t room = out->capacity - out->length;
        if (iconv(*converter, &from, &left, &to, &room) == (size_t)-1 && errno != E2BIG)
            *from = '?'; /* it could not be read in the first place */
        out->length = (size_t)(to - out->data);
    }
    br__buf_clear(text);
}

static struct br_error *write_list(struct br_lists *lists, struct br_list *list,
                                   struct br_draft *draft, iconv_t *converter) {
    const struct layout layout = layout_of(lists, list);
    struct br_buf entry = {0}, text = {0};
    struct br_error *err = NULL;
    br__buf_add(&text, layout.head, layout.head_length);
    end_line(&text, '\n');
    const char *between = "";
    for (uint64_t index = 0; br__draft_spill(draft) &&
                             br__spool_copy_next(&list->spool, &index, false, "", &entry, &err);
         between = layout.between) {
        br__buf_add_text(&text, between);
        dress_entry(&text, &entry, &layout);
        add_encoded(&draft->pending, &text, converter);
        br__buf_clear(&entry);
    }
    br__buf_add_text(&text, layout.end);
    add_encoded(&draft->pending, &text, converter);
    br__buf_release(&entry);
    br__buf_release(&text);
    return err;
}

static struct br_error *save_list(struct br_lists *lists, struct br_list *list) {
    const char *encoding = lists->options->records ? lists->options->read.encoding : NULL;
    iconv_t converter = encoding ? iconv_open(encoding, "UTF-8") : NULL;
    if ((intptr_t)converter == -1)
        return br__error_system(BR_WRITE, -errno);
    struct br_draft draft = {0};
    struct br_error *err = br__draft_open(&draft, list->path);
    if (!err)
        err = write_list(lists, list, &draft, encoding ? &converter : NULL);
    if (!err)
        err = br__draft_publish(&draft);
    br__draft_release(&draft);
    if (encoding)
        iconv_close(converter);
    return err;
}

struct br_error *br__lists_save(struct br_lists *lists, bool knows_all) {
    struct br_error *err = NULL;
    for (enum br_list_kind kind = 0; kind < BR_LIST_COUNT; kind++) {
        struct br_list *list = &lists->lists[kind];
        bool is_needless = kind == BR_LIST_UNCONFIRMED && !list->count;
        if (list->path && is_needless && knows_all)
            unlink(list->path);
        if (list->path && !is_needless)
            err = br__error_first(err,
                                  br_error_wrap(save_list(lists, list), CANNOT_WRITE, list->path));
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
}
