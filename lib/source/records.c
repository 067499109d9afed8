#include "source/records.h"

#include "base/error.h"
#include "format/json/json_stream.h"
#include "format/json/json_write.h"
#include "item/identity.h"

struct cutter {
    struct br_visitor visitor;
    struct br_record_source *source;
    const struct br_format *format;
    const struct br_visitor *schema;
    const struct br_frame *frame;
    struct br_stream waiting_stream; /* passes `file` through */
    struct br_file *file;
    struct br_error *error; /* once set, no more records are added */

    /* Of the record at hand. */
    struct br_buf name, json;
    struct br_key key;
    bool has_value, is_blank;
};

static struct cutter *cutter_of(const struct br_visitor *visitor) {
    return BR_CONTAINER(visitor, struct cutter, visitor);
}

static bool is_json(const struct br_format *format) {
    return format->read == br__json_read || format->read == br__jsonl_read;
}

static void set_frame(struct cutter *cutter, const char *head, size_t length) {
    if (!(cutter->frame =
              br__plan_frame(cutter->source->intake->plan, cutter->format, head, length)))
        cutter->error = br__error_first(cutter->error, br_error_no_memory());
}

/* A fault in the header, such as a missing column, is one of every row. */
static bool begin_rows(const struct br_visitor *visitor, struct br_reading *reading,
                       const char *head, size_t length) {
    set_frame(cutter_of(visitor), head, length);
    return !reading->findings.problem_count;
}

static void see_cell(const struct br_visitor *visitor, const struct br_value *name,
                     const char *text, size_t length) {
    br__key_add_cell(&cutter_of(visitor)->key, name, text, length);
}

static void visit(const struct br_visitor *visitor, struct br_reading *reading,
                  const struct br_value *root) {
    struct cutter *cutter = cutter_of(visitor);
    struct br_intake *intake = cutter->source->intake;
    cutter->has_value = true;
    /* A "---" at the end of a file starts an empty document, which nobody means as a record. */
    if ((cutter->is_blank = root->type == BR_NULL && cutter->format->read == br__yaml_read))
        return;
    if (cutter->schema && !intake->only_counts)
        cutter->schema->visit(cutter->schema, reading, root);
    if (br__intake_needs_keys(intake) && !reading->findings.delimiter)
        cutter->key = br__key_of_value(root);

    if (br__plan_delivers(intake->plan) && !is_json(cutter->format) &&
        !br__json_write(&cutter->json, root))
        br__reading_problem(reading, root->offset, BR_UNSUPPORTED, NULL,
                            "holds .inf or .nan, which JSON cannot express");
}

static struct br_item *make_item(struct cutter *cutter, const char *text, size_t length) {
    struct br_record_source *source = cutter->source;
    const struct br_job_options *options = &source->intake->plan->options;
    br__buf_clear(&cutter->name);
    br__buf_add_text(&cutter->name, source->name);
    br__buf_add_char(&cutter->name, '#');
    br__buf_add_number(&cutter->name, ++source->count);
    bool is_verbatim = is_json(cutter->format) && br__plan_delivers(source->intake->plan);
    struct br_record record = {.frame = cutter->frame,
                               .json = is_verbatim ? text : cutter->json.data,
                               .json_length = is_verbatim ? length : cutter->json.length,
                               .text = text,
                               .text_length = options->good_to || options->failed_to ? length : 0};
    br__buf_text(&cutter->name);
    struct br_item *item =
        cutter->name.failed || cutter->json.failed
            ? NULL
            : br__item_new_record(br__intake_slab(source->intake), &cutter->name, &record);
    if (!item)
        return NULL;
    item->key = cutter->has_value ? cutter->key : br__key_of_bytes(text, length);
    item->weight = BR_MAX(item->weight, source->least_weight);
    item->outcome.format = cutter->format->name;
    return item;
}

static void end_record(const struct br_visitor *visitor, struct br_reading *reading,
                       const char *text, size_t length) {
    struct cutter *cutter = cutter_of(visitor);
    bool is_wanted = !cutter->error && !cutter->is_blank;
    struct br_item *item = !is_wanted ? NULL : make_item(cutter, text, length);
    if (item)
        br__item_take_problems(item, &reading->findings);
    if (is_wanted)
        cutter->error =
            br__intake_add(cutter->source->intake, item, item ? item->key : cutter->key);
    br__findings_release(&reading->findings);
    cutter->key = (struct br_key){0};
    cutter->has_value = cutter->is_blank = false;
    br__buf_clear(&cutter->json);
}

/* Records from a pipe start before it ends, and a reader ends once records cannot be added. */
static struct br_error *read_or_wait(struct br_stream *stream, char *into, size_t room,
                                     size_t *got) {
    struct cutter *cutter = BR_CONTAINER(stream, struct cutter, waiting_stream);
    *got = 0;
    if (!cutter->error && br__file_would_wait(cutter->file))
        cutter->error = br__intake_flush(cutter->source->intake);
    return cutter->error ? br_error_ref(cutter->error)
                         : cutter->file->stream.read(&cutter->file->stream, into, room, got);
}

static struct br_error *read_array(struct cutter *cutter, struct br_reading *reading,
                                   const char *at) {
    struct br_json_stream stream = {.reading = reading};
    struct br_error *err = br__format_begin(cutter->format, reading);
    if (err)
        return err;
    if (!br__json_stream_seek(&stream, at ? at : "") || br__json_stream_peek(&stream) != '[') {
        if (stream.failed)
            return NULL;
        return at ? br_error_new(BR_SYNTAX, "there is no array at %s", at)
                  : br_error_new(BR_SYNTAX, "it is not an array; name the array of records with "
                                            "--at /its/key, or use --format jsonl");
    }
    br__json_stream_enter(&stream);
    for (const struct br_value *record;
         !cutter->error && (record = br__json_stream_next(&stream));) {
        visit(&cutter->visitor, reading, record);
        end_record(&cutter->visitor, reading, reading->origin, stream.length);
    }
    if (!cutter->error)
        br__json_stream_finish(&stream);
    return NULL;
}

static struct br_error *read_records(struct cutter *cutter, struct br_content *content) {
    struct br_reading *reading = &content->reading;
    const char *at = cutter->source->intake->plan->options.at;
    cutter->format = content->format;
    cutter->schema = reading->visitor;
    cutter->visitor.columns = cutter->schema ? cutter->schema->columns : NULL;
    cutter->visitor.column_count = cutter->schema ? cutter->schema->column_count : 0;
    reading->visitor = &cutter->visitor;
    reading->window.is_eager = !cutter->file->seekable;
    if (!cutter->format->has_values)
        return br_error_new(BR_UNSUPPORTED,
                            "it would be read as %s, which has no records; see --format",
                            cutter->format->name);
    if (cutter->format->read == br__json_read) {
        set_frame(cutter, "", 0);
        return read_array(cutter, reading, at);
    }
    if (at)
        return br_error_new(BR_UNSUPPORTED, "--at applies to JSON, and this is %s",
                            cutter->format->name);
    if (cutter->format->read != br__csv_read && cutter->format->read != br__tsv_read)
        set_frame(cutter, "", 0);
    br__format_read(cutter->format, reading);
    return NULL;
}

struct br_error *br__records_add(struct br_record_source *source, struct br_content *content,
                                 struct br_file *file) {
    struct cutter cutter = {
        .visitor = {.visit = visit,
                    .begin_rows = begin_rows,
                    .end_record = end_record,
                    .see_cell = br__intake_needs_keys(source->intake) ? see_cell : NULL},
        .source = source,
        .waiting_stream.read = read_or_wait,
        .file = file,
    };
    struct br_error *err =
        br__content_open(content, source->intake->plan, file, &cutter.waiting_stream);
    if (!err)
        err = read_records(&cutter, content);
    struct br_findings *left_over = &content->reading.findings;
    if (!err && left_over->problem_count)
        err = br_error_ref(left_over->problems[0]);
    br__findings_release(left_over);
    br__content_close(content);
    br__buf_release(&cutter.name);
    br__buf_release(&cutter.json);
    return br__error_first(cutter.error, err);
}

struct br_error *br__records_of_file(struct br_intake *intake, const char *path, size_t relative,
                                     br_open_fn *open_file) {
    struct br_file file;
    struct br_error *err = open_file(&file, path, intake->worker);
    if (!err) {
        struct br_content content = {.name = path, .relative = path + relative};
        err = br__records_add(&(struct br_record_source){.intake = intake, .name = path}, &content,
                              &file);
        err = br__error_first(br__file_check_unchanged(&file), err);
    }
    br__file_close(&file);
    return err;
}
