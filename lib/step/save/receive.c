/* Makes a fetched body the file that it will be saved as, so that the checks see that file. */
#include <stdlib.h>
#include <strings.h>

#include "base/path.h"
#include "item/content.h"
#include "item/filenames.h"
#include "step/threaded.h"

#define BLOCK_SIZE (32 * BR_KIB)

/* Servers often call a packed file encoded, and it must then stay as its name says. */
static bool is_packed_by_name(const char *name, const struct br_packing *packing) {
    static const struct {
        const char *extension, *packing;
    } short_forms[] = {{".tgz", "gzip"}, {".svgz", "gzip"}, {".tzst", "zstd"}};
    for (size_t i = 0; i < BR_COUNT(short_forms); i++)
        if (strcasecmp(br__path_extension(name), short_forms[i].extension) == 0)
            return br__packing_named(short_forms[i].packing) == packing;
    return br__packing_of(name, &(size_t){strlen(name)}) == packing;
}

/* The body has a packing where only the name that the server offers tells its format. */
static bool is_meant_packed(const struct br_item *item) {
    const struct br_packing *encoding = item->download->encoding;
    return item->body->packing == encoding || is_packed_by_name(item->download->name, encoding);
}

static struct br_error *copy_stream(struct br_stream *stream, struct br_body *to) {
    char block[BLOCK_SIZE];
    struct br_error *err = NULL;
    for (size_t got = 1; !err && got;) {
        err = stream->read(stream, block, sizeof block, &got);
        if (!err)
            err = br__body_add(to, block, got);
        if (!err && br__body_take_block(to))
            err = br__body_write_block(to);
    }
    return err ? err : br__body_finish(to);
}

static struct br_error *decode(const struct br_body *from, const struct br_packing *encoding,
                               struct br_body *to, struct br_worker *worker) {
    struct br_scratch *scratch = br__scratch_of(worker);
    if (!scratch)
        return br_error_no_memory();
    struct br_file file;
    struct br_unpack_stream unpack;
    struct br_error *err = br__body_open(from, &file, worker);
    if (!err)
        err = br__unpack_open(&unpack, encoding, &file.stream, worker, &scratch->tools);
    if (!err)
        err = copy_stream(&unpack.stream, to);
    br__file_close(&file);
    return err;
}

static struct br_error *undo_encoding(struct br_item *item, struct br_worker *worker) {
    struct br_body *plain = br__body_new_like(item->body);
    if (!plain)
        return br_error_no_memory();
    struct br_error *err = decode(item->body, item->download->encoding, plain, worker);
    br__body_release(item->body);
    item->body = plain;
    item->outcome.bytes = (int64_t)plain->length;
    return br_error_wrap(err, "cannot undo the Content-Encoding");
}

static struct br_error *take_offered_name(const struct br_threaded_work *work,
                                          struct br_item *item) {
    const struct br_save_settings *settings = work->settings;
    struct br_error *err = br__filenames_claim_offered(work->run->mirror, settings->naming, item);
    if (err)
        return err;
    free(item->body->name);
    item->body->name = strdup(item->download->name);
    return item->body->name ? NULL : br_error_no_memory();
}

static void work_on(const struct br_threaded_work *work, struct br_item *item,
                    struct br_worker *worker) {
    const struct br_download *download = item->download;
    struct br_error *err = download->is_name_open ? take_offered_name(work, item) : NULL;
    if (!err && download->encoding && item->body->length && !is_meant_packed(item))
        err = undo_encoding(item, worker);
    br__item_fail(item, err);
}

static bool wants(const void *settings, const struct br_item *item) {
    (void)settings;
    if (item->outcome.error || !item->body || !item->download)
        return false;
    return item->download->is_name_open || item->download->encoding;
}

static struct br_error *open_step(struct br_step_host *host, const void *settings, unsigned limit,
                                  struct br_step **out) {
    const struct br_threaded_work work = {
        .name = "receive", .work_on = work_on, .settings = settings};
    return br__threaded_step_open(host, limit, &work, out);
}

const struct br_step_kind br__receive_step = {.wants = wants,
                                              .open = open_step,
                                              .least_limit = 4,
                                              .has_thread_per_slot = true,
                                              .descriptors = 2};
