#include "item/content.h"

struct br_content br__content_of_body(const struct br_body *body) {
    return (struct br_content){.path = {.given = body->name, .below = body->name}, .body = body};
}

struct br_content br__content_of_item(const struct br_item *item) {
    if (item->body)
        return br__content_of_body(item->body);
    return (struct br_content){.path = {.given = item->name, .below = item->name + item->relative}};
}

struct br_format_choice br__content_choose(const struct br_content *content,
                                           const struct br_reader_settings *reader) {
    struct br_format_choice choice = br__formats_choose(&reader->formats, content->path);
    const struct br_body *body = content->body;
    if (body && !choice.packing)
        choice.packing = body->packing;
    if (body && !choice.format)
        choice.format = body->format;
    return choice;
}

/* A glob that matches an archive stands for all of its members. */
static const struct br_visitor *choose_schema(const struct br_content *content) {
    const struct br_schemas *schemas = &content->reader->schemas;
    const struct br_visitor *schema = br__schemas_choose(schemas, content->path, content->format);
    if (!schema && content->outer)
        return br__schemas_choose(schemas, content->outer->path, content->format);
    return schema;
}

static const char *choose_encoding(const struct br_content *content) {
    const struct br_rules *rules = &content->reader->encodings;
    const struct br_rule *rule = br__rules_choose(rules, content->path);
    if (content->outer && !(rule && br__glob_text(&rule->glob)))
        rule = br__rules_choose(rules, content->outer->path);
    if (rule)
        return rule->value;
    return content->body && *content->body->charset ? content->body->charset : NULL;
}

/* The options' names have been tried already, but a server may say anything. */
static struct br_error *check_charset(const struct br_content *content, const char *encoding) {
    if (!content->is_encoded_by_charset || !br__encoding_for_iconv(encoding))
        return NULL;
    struct br_error *err = br__encoding_check(encoding);
    if (!err || err->code != BR_USAGE)
        return err;
    br_error_free(err);
    return br_error_new(BR_ENCODING, "the reply's charset '%s' is unknown; name it with --encoding",
                        encoding);
}

static struct br_error *unpack(struct br_content *content, const struct br_packing *packing,
                               struct br_scratch *scratch, struct br_stream **stream) {
    bool is_archive = content->format->is_archive;
    struct br_error *err =
        br__unpack_open(&content->unpack, packing, *stream, content->file->worker,
                        is_archive ? &content->archive_tools : &scratch->tools);
    *stream = &content->unpack.stream;
    /* An archive counts for itself. */
    if (content->outer && !is_archive) {
        content->counted = br__counted_stream(*stream, content->counted.allowance);
        *stream = &content->counted.stream;
    }
    return err;
}

const char *br__item_media_type(const struct br_item *item,
                                const struct br_reader_settings *reader) {
    if (item->kind == BR_ITEM_RECORD)
        return "application/json";
    const struct br_content content = br__content_of_item(item);
    struct br_format_choice choice = br__content_choose(&content, reader);
    if (choice.packing)
        return br__packing_media_type(choice.packing);
    return br__format_media_type(choice.format ? choice.format : &br__bytes_format,
                                 content.path.given);
}

struct br_error *br__content_open(struct br_content *content,
                                  const struct br_reader_settings *reader, struct br_budget *budget,
                                  const struct br_file *file, struct br_stream *stream) {
    struct br_format_choice choice = br__content_choose(content, reader);
    const struct br_format *format = choice.format ? choice.format : &br__bytes_format;
    content->format = format;
    content->has_reader = choice.format;
    content->reader = reader;
    content->file = file;
    const struct br_visitor *schema = choose_schema(content);
    if (reader->schemas.rules.count && !schema && !format->is_archive)
        return br_error_new(BR_UNSUPPORTED,
                            "no --schema applies to this item, which would be read as %s; "
                            "give it one, or leave it out with --exclude",
                            format->name);
    struct br_scratch *scratch = br__scratch_of(file->worker);
    if (!scratch)
        return br_error_no_memory();
    const char *encoding = format->is_utf8 ? choose_encoding(content) : NULL;
    content->is_encoded_by_charset = content->body && encoding == content->body->charset;
    struct br_error *err = check_charset(content, encoding);
    if (!err && choice.packing)
        err = unpack(content, choice.packing, scratch, &stream);
    if (!err)
        content->reading = (struct br_reading){
            .options = &reader->options,
            .visitor = schema,
            .worker = file->worker,
            .scratch = scratch,
            .window = br__window_over(stream, &scratch->window),
            .plain_file = stream == &file->stream && file->seekable ? file : NULL,
            .encoding.name = encoding,
            .loan.budget = budget,
        };
    return err;
}

void br__content_close(struct br_content *content) {
    if (content->reading.scratch)
        br__scratch_trim(content->reading.scratch);
    br__loan_return(&content->reading.loan);
    br__tools_release(&content->archive_tools);
}

struct br_error *br__body_open(const struct br_body *body, struct br_file *file,
                               struct br_worker *worker) {
    if (body->path)
        return br__file_open(file, body->path, worker);
    br__file_open_memory(file, body->bytes.data, body->bytes.length);
    file->worker = worker;
    return NULL;
}

struct br_error *br__item_open(const struct br_item *item, struct br_file *file,
                               struct br_worker *worker) {
    if (item->body)
        return br__body_open(item->body, file, worker);
    if (item->kind == BR_ITEM_PIPE)
        return br__file_open_any(file, item->name, worker);
    return br__file_open(file, item->name, worker);
}
