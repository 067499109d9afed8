#include "item/content.h"

struct br_content br__content_of_body(const struct br_body *body) {
    return (struct br_content){.name = body->name, .relative = body->name, .body = body};
}

const struct br_format *br__content_format(const struct br_content *content,
                                           const struct br_plan *plan,
                                           const struct br_packing **packing) {
    const struct br_body *body = content->body;
    size_t length = strlen(content->name);
    const struct br_packing *by_name = br__packing_of(content->name, &length);
    if (packing)
        *packing = plan->packing ? plan->packing : by_name || !body ? by_name : body->packing;
    if (plan->format)
        return plan->format;
    const struct br_format *format = br__format_of(content->name, length);
    return body && body->format && format->read == br__bytes_read ? br__format_named(body->format)
                                                                  : format;
}

struct br_error *br__content_open(struct br_content *content, struct br_plan *plan,
                                  const struct br_file *file, struct br_stream *stream) {
    const struct br_read_options *options = &plan->options.read;
    const struct br_packing *packing;
    const struct br_format *format = content->format = br__content_format(content, plan, &packing);
    const struct br_visitor *schema =
        plan->schemas.count ? br__schemas_choose(&plan->schemas, content->relative, format) : NULL;
    if (plan->schemas.count && !schema)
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
            .loan.budget = &plan->budget,
        };
    return err;
}

void br__content_close(struct br_content *content) {
    if (content->reading.scratch)
        br__scratch_trim(content->reading.scratch);
    br__loan_return(&content->reading.loan);
    br__decode_close(&content->decode);
}

struct br_error *br__content_open_body(struct br_file *file, const struct br_body *body,
                                       struct br_worker *worker) {
    if (body->path)
        return br__file_open(file, body->path, worker);
    br__file_open_memory(file, body->bytes.data, body->bytes.length);
    file->worker = worker;
    return NULL;
}
