#include "item/content.h"

struct br_content br__content_of_body(const struct br_body *body) {
    return (struct br_content){.name = body->name, .relative = body->name, .body = body};
}

static struct br_glob_path path_of(const struct br_content *content) {
    return (struct br_glob_path){.given = content->name,
                                 .below = content->relative ? content->relative : content->name};
}

static struct br_format_choice choose(const struct br_content *content,
                                      const struct br_plan *plan) {
    struct br_format_choice choice = br__formats_choose(&plan->formats, path_of(content));
    const struct br_body *body = content->body;
    if (body && !choice.packing)
        choice.packing = body->packing;
    if (body && body->format && !choice.format)
        choice.format = br__format_named(body->format);
    return choice;
}

bool br__content_has_reader(const struct br_content *content, const struct br_plan *plan) {
    return choose(content, plan).format;
}

const struct br_format *br__content_format(const struct br_content *content,
                                           const struct br_plan *plan,
                                           const struct br_packing **packing) {
    struct br_format_choice choice = choose(content, plan);
    if (packing)
        *packing = choice.packing;
    return choice.format ? choice.format : br__format_named("bytes");
}

struct br_error *br__content_open(struct br_content *content, struct br_plan *plan,
                                  const struct br_file *file, struct br_stream *stream) {
    const struct br_read_options *options = &plan->options.read;
    const struct br_packing *packing;
    const struct br_format *format = content->format = br__content_format(content, plan, &packing);
    const struct br_visitor *schema = br__schemas_choose(&plan->schemas, path_of(content), format);
    if (plan->schemas.rules.count && !schema)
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
