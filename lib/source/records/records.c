#include "source/records/records.h"

#include "base/error.h"
#include "item/archive.h"
#include "source/records/record_identity.h"

enum { REFS_AT_ONCE = 1024 };

struct cutting {
    struct br_cutter cutter;
    struct br_record_identity identity;
    struct br_member_visitor members;
    struct br_record_source *source;
    struct br_record_source *archive; /* set while `source` is one of its members */
    const struct br_content *content;
    const struct br_format *format;
    const struct br_visitor *schema;
    struct br_origin *origin;
    /* References to it are taken in bulk, so as not to contend with the thread that frees items. */
    size_t spare_refs;
    struct br_stream waiting_stream; /* passes `file` through */
    struct br_file *file;
    struct br_error *error; /* once set, no more records are added */
    struct br_buf name;     /* of the record at hand */
    const char *notice;     /* while the loop gives it */
};

/* A fault in the header, such as a missing column, is one of every row. */
static bool begin(struct br_cutter *cutter, struct br_reading *reading, struct br_frame frame) {
    struct cutting *cutting = BR_CONTAINER(cutter, struct cutting, cutter);
    struct br_origin *origin = cutting->origin = br__origin_new(cutting->source->name, frame);
    if (!origin || (cutting->archive && !(origin->archive = strdup(cutting->archive->name)))) {
        br__findings_add(&reading->findings, br_error_no_memory());
        return false;
    }
    origin->format = cutting->format;
    origin->schema = cutting->schema;
    origin->tally = br__source_tally_ref(cutting->source->whole->tally);
    /* A list has no charset to declare, so what was read by one is written back as UTF-8. */
    const struct br_content *content = cutting->content;
    if (reading->encoding.has_mark || !content->is_encoded_by_charset)
        origin->encoding = reading->encoding;
    return !reading->findings.problem_count;
}

static struct br_item *make_item(struct cutting *cutting, const struct br_record *record) {
    struct br_record_source *source = cutting->source;
    struct br_buf *name = &cutting->name;
    br__buf_clear(name);
    br__buf_add_text(name, source->name);
    br__buf_add_char(name, '#');
    br__buf_add_number(name, source->count);
    struct br_item *item =
        name->failed ? NULL
                     : br__item_new_record(br__intake_slab(source->whole->intake), name, record);
    if (!item)
        return NULL;
    if (!cutting->spare_refs)
        br__shared_ref(&cutting->origin->shared, cutting->spare_refs = REFS_AT_ONCE);
    cutting->spare_refs--;
    item->weight = BR_MAX(item->weight, source->least_weight);
    item->outcome.format = cutting->format->name;
    return item;
}

static void take(struct br_cutter *cutter, struct br_reading *reading, size_t length) {
    struct cutting *cutting = BR_CONTAINER(cutter, struct cutting, cutter);
    /* Its identity may be wrong then, and its file would seem to have lost a record. */
    if (!cutting->error && reading->findings.problem_count &&
        reading->findings.problems[0] == br_error_no_memory())
        cutting->error = br_error_no_memory();
    if (!cutting->error) {
        const struct br_record record = {.origin = cutting->origin,
                                         .position = reading->position,
                                         .text = reading->origin,
                                         .length = length};
        cutting->source->count++;
        struct br_item *item =
            br__record_identity_needs_item(&cutting->identity) ? make_item(cutting, &record) : NULL;
        /* A table has no outcome of its own here, so its first record speaks for it. */
        if (item && cutting->source->count == 1)
            br__item_note_table(item, &reading->findings);
        if (item)
            br__item_take_problems(item, &reading->findings);
        cutting->error = br__record_identity_add(&cutting->identity, item, cutting->source->count);
    }
    br__findings_release(&reading->findings);
}

static struct br_promise *give_notice(void *user) {
    const struct cutting *cutting = user;
    struct br_intake *intake = cutting->source->whole->intake;
    br__notice(intake->settings->callbacks, "%s: %s", cutting->source->name, cutting->notice);
    return br_promise_resolved(intake->runtime, NULL, NULL);
}

static void tell(struct br_cutter *cutter, const char *text) {
    struct cutting *cutting = BR_CONTAINER(cutter, struct cutting, cutter);
    struct br_whole_source *whole = cutting->source->whole;
    cutting->notice = text;
    if (!cutting->error && !whole->is_looking && !whole->intake->only_counts)
        cutting->error = br__bridge_call(whole->intake->bridge, give_notice, cutting);
}

/* Records from a pipe start before it ends, and a reader ends once records cannot be added. */
static struct br_error *read_or_wait(struct br_stream *stream, char *into, size_t room,
                                     size_t *got) {
    struct cutting *cutting = BR_CONTAINER(stream, struct cutting, waiting_stream);
    *got = 0;
    if (!cutting->error && br__file_would_wait(cutting->file))
        cutting->error = br__intake_flush(cutting->source->whole->intake);
    if (cutting->error)
        return br_error_ref(cutting->error);
    return cutting->file->stream.read(&cutting->file->stream, into, room, got);
}

/* An error means that some of its records may be missing. */
static struct br_error *cut(struct cutting *cutting, struct br_content *content) {
    struct br_reading *reading = &content->reading;
    cutting->content = content;
    br__record_identity_init(&cutting->identity, cutting->source->whole, content->format);
    struct br_visitor *visitor = &cutting->identity.visitor;
    cutting->format = content->format;
    cutting->schema = reading->visitor;
    if (cutting->schema) {
        visitor->columns = cutting->schema->columns;
        visitor->column_count = cutting->schema->column_count;
        visitor->other_columns = cutting->schema->other_columns;
    }
    reading->visitor = visitor;
    reading->cutter = &cutting->cutter;
    reading->window.is_eager = !cutting->file->seekable && !content->outer;
    if (cutting->file->seekable && reading->window.stream == &cutting->waiting_stream)
        reading->plain_file = cutting->file;
    br__format_cut(content->format, reading);
    struct br_findings *left_over = &reading->findings;
    struct br_error *err = left_over->problem_count ? br_error_ref(left_over->problems[0]) : NULL;
    br__findings_release(left_over);
    if (cutting->spare_refs)
        br__shared_unref(&cutting->origin->shared, cutting->spare_refs);
    cutting->spare_refs = 0;
    br__origin_release(cutting->origin);
    cutting->origin = NULL;
    return err;
}

/* Cuts `member` unless it is NULL. One that breaks off is a failed item, and the others go on. */
static bool add_member(struct cutting *cutting, struct br_content *member, struct br_error *fault,
                       const char *name) {
    struct br_record_source *archive = cutting->source, source = *archive;
    struct br_buf whole_name = {0};
    br__buf_printf(&whole_name, "%s/%s", archive->name, name);
    source.name = br__buf_text(&whole_name);
    source.count = 0;
    cutting->error = br__error_first(cutting->error, br__buf_error(&whole_name));
    cutting->archive = archive;
    cutting->source = &source;
    if (member && !cutting->error)
        fault = cut(cutting, member);
    cutting->source = archive;
    if (cutting->error)
        br_error_free(fault);
    else
        cutting->error = br__whole_source_add_break(archive->whole, source.name, fault);
    br__buf_release(&whole_name);
    return !cutting->error;
}

static bool read_member(struct br_member_visitor *visitor, struct br_content *member,
                        const char *name) {
    return add_member(BR_CONTAINER(visitor, struct cutting, members), member, NULL, name);
}

static bool fail_member(struct br_member_visitor *visitor, struct br_error *fault,
                        const char *name) {
    return add_member(BR_CONTAINER(visitor, struct cutting, members), NULL, fault, name);
}

struct br_error *br__records_add(struct br_record_source *source, struct br_content *content,
                                 struct br_file *file) {
    struct br_intake *intake = source->whole->intake;
    /* A list that batchrun has written holds nothing but its records. */
    const char *at = intake->is_confirming ? NULL : intake->settings->at;
    struct cutting cutting = {.cutter = {.at = at, .begin = begin, .take = take, .tell = tell},
                              .members = {.read = read_member, .fail = fail_member},
                              .source = source,
                              .waiting_stream.read = read_or_wait,
                              .file = file};
    struct br_error *err = br__content_open(content, intake->settings->reader, &intake->run->budget,
                                            file, &cutting.waiting_stream);
    if (!err && content->format->is_archive)
        err = br__content_each_member(content, &cutting.members);
    else if (!err)
        err = cut(&cutting, content);
    br__content_close(content);
    br__buf_release(&cutting.name);
    return br__error_first(cutting.error, err);
}
