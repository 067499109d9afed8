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

struct br_error *br__content_open(struct br_content *content,
                                  const struct br_reader_settings *reader, struct br_budget *budget,
                                  const struct br_file *file, struct br_stream *stream) {
    const struct br_read_options *options = &reader->options;
    struct br_format_choice choice = br__content_choose(content, reader);
    const struct br_packing *packing = choice.packing;
    const struct br_format *format = content->format =
        choice.format ? choice.format : &br__bytes_format;
    content->has_reader = choice.format;
    const struct br_visitor *schema = br__schemas_choose(&reader->schemas, content->path, format);
    if (reader->schemas.rules.count && !schema)
        return br_error_new(BR_UNSUPPORTED,
                            "no --schema applies to this item, which would be read as %s",
                            format->name);
    struct br_scratch *scratch = br__scratch_of(file->worker);
    struct br_error *err = scratch ? NULL : br_error_no_memory();
    if (!err && packing) {
        err = br__unpack_open(&content->unpack, packing, stream, file->worker, &scratch->tools);
        stream = &content->unpack.stream;
    }
    if (!err && options->encoding && format->is_utf8) {
        err = br__decode_open(&content->decode, options->encoding, stream);
        stream = &content->decode.stream;
    }
    if (!err)
        content->reading = (struct br_reading){
            .options = options,
            .visitor = schema,
            .worker = file->worker,
            .scratch = scratch,
            .window = br__window_over(stream, &scratch->window),
            .plain_file = stream == &file->stream && file->seekable ? file : NULL,
            .loan.budget = budget,
        };
    return err;
}

void br__content_close(struct br_content *content) {
    if (content->reading.scratch)
        br__scratch_trim(content->reading.scratch);
    br__loan_return(&content->reading.loan);
    br__decode_close(&content->decode);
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
