/*
 * Bytes from two replies are joined only if the second proves that it continues the first: it has
 * the same strong validator, the same total, and starts where it was asked to. After any other
 * answer to a range, the download starts again from its first byte.
 */
#include "step/request/transfer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "item/filenames.h"
#include "step/request/labels.h"

struct download_transfer {
    struct br_request *request;
    struct br_download *download;
    struct br_body_writer *writer;
    struct br_headers conditions;
    struct br_part_file
        part;        /* what the bytes so far are of; without a validator they cannot go on */
    char *validator; /* the part's, which may be too long for it */
    uint64_t total;  /* the part's too, but a later reply may be the first to tell it */
    uint64_t held;   /* how many bytes there were when this attempt began */
    uint64_t most_held;
    uint64_t range_start, range_end; /* of this attempt; the end is 0 unless the reply is a 206 */
    bool asks_range, asks_if_changed;
    bool is_spoiled, is_whole;
};

static struct download_transfer *transfer_of(void *request) {
    return ((struct br_request *)request)->own;
}

static struct br_mirror *mirror_of(const struct download_transfer *transfer) {
    return transfer->request->step->host->run->mirror;
}

/* Forgets the bytes so far. */
static void start_over(struct download_transfer *transfer) {
    struct br_item *item = transfer->request->item;
    char *part = NULL;
    if (*transfer->part.validator)
        part = br__parts_path(&mirror_of(transfer)->parts, &transfer->part);
    br__body_writer_discard(transfer->writer, item->body, part);
    item->body = NULL;
    free(transfer->validator);
    transfer->validator = NULL;
    transfer->part = (struct br_part_file){0};
    transfer->total = transfer->held = transfer->range_end = 0;
    transfer->is_spoiled = transfer->is_whole = false;
}

static bool add_condition(struct download_transfer *transfer, const char *name, const char *value) {
    struct br_buf line = {0};
    br__buf_printf(&line, "%s: %s", name, value);
    struct br_error *err = br__buf_error(&line);
    if (!err)
        err = br__headers_add(&transfer->conditions, line.data, line.length);
    br__buf_release(&line);
    bool is_added = !err;
    br_error_free(err);
    return is_added;
}

/* At least one byte is asked for, since a 416 would not prove that the rest is all there. */
static bool ask_for_rest(struct download_transfer *transfer) {
    uint64_t total = transfer->total;
    transfer->range_start = total ? BR_MIN(transfer->held, total - 1) : transfer->held;
    char range[32];
    snprintf(range, sizeof range, "bytes=%" PRIu64 "-", transfer->range_start);
    return add_condition(transfer, "If-Range", transfer->validator) &&
           add_condition(transfer, "Range", range);
}

/* Then the reply is the user's own business, and may be no copy of the whole. */
static bool has_own_conditions(const struct br_request *request) {
    static const char *const names[] = {"Range:", "If-None-Match:", "If-Modified-Since:"};
    for (size_t i = 0; i < BR_COUNT(names); i++)
        if (br__headers_has_like(&request->headers, names[i]))
            return true;
    return false;
}

/* A condition that there is no memory for costs only a longer download. */
static void set_conditions(struct download_transfer *transfer) {
    const struct br_download *download = transfer->download;
    const char *etag = download->labels[BR_LABEL_ETAG];
    const char *modified = download->labels[BR_LABEL_MODIFIED];
    br__headers_release(&transfer->conditions);
    transfer->conditions = (struct br_headers){0};
    transfer->asks_if_changed = transfer->asks_range = false;
    if (has_own_conditions(transfer->request))
        return;
    if (download->stored.inode && (etag || modified))
        transfer->asks_if_changed =
            (!etag || add_condition(transfer, "If-None-Match", etag)) &&
            (!modified || add_condition(transfer, "If-Modified-Since", modified) || etag);
    transfer->asks_range = transfer->validator && transfer->held && ask_for_rest(transfer);
}

static unsigned flags_of(const struct br_exchange *exchange) {
    unsigned flags = 0;
    if (br__exchange_header(exchange, "Content-Encoding", 0))
        flags |= BR_PART_IS_ENCODED;
    if (br__exchange_header(exchange, "Content-Disposition", 0))
        flags |= BR_PART_IS_NAMED;
    return flags;
}

static struct br_error *open_body(struct download_transfer *transfer,
                                  const struct br_exchange *exchange) {
    struct br_request *request = transfer->request;
    struct br_item *item = request->item;
    bool asked_for_range =
        transfer->asks_range || br__headers_has_like(&request->headers, "Range:");
    struct br_error *err = br__web_open_item_body(request->step->web, transfer->writer->store,
                                                  exchange, asked_for_range, item);
    if (!err && !br__headers_has_like(&request->headers, "Accept-Encoding:"))
        err = br__labels_take_encoding(transfer->download, exchange);
    return err ? err : br__labels_take(transfer->download, exchange, !has_own_conditions(request));
}

static struct br_error *give_body_its_part(struct download_transfer *transfer) {
    struct br_body *body = transfer->request->item->body;
    body->part = br__parts_path(&mirror_of(transfer)->parts, &transfer->part);
    return body->part ? NULL : br_error_no_memory();
}

/* What looks like a new credential may pick other content, which a date would not show. */
static bool may_outlast_run(const struct br_download *download, const char *validator) {
    if (download->owner.has_credential && !download->labels[BR_LABEL_ETAG])
        return false;
    return strlen(validator) <= BR_LONGEST_PART_VALIDATOR;
}

static struct br_error *open_whole(struct download_transfer *transfer,
                                   const struct br_exchange *exchange) {
    start_over(transfer);
    if (exchange->status == 204 || exchange->status == 205)
        return br_error_new(BR_HTTP, "HTTP %d: the server sent no content to save",
                            exchange->status);
    struct br_error *err = open_body(transfer, exchange);
    const char *validator = err ? NULL : br__labels_strong_validator(transfer->download, exchange);
    if (!validator)
        return err;
    if (!(transfer->validator = strdup(validator)))
        return br_error_no_memory();
    transfer->total = br__exchange_announced_length(exchange);
    transfer->part = (struct br_part_file){.key = br__download_key(transfer->download),
                                           .job = mirror_of(transfer)->job,
                                           .flags = flags_of(exchange),
                                           .total = transfer->total};
    if (!may_outlast_run(transfer->download, validator))
        return NULL;
    memcpy(transfer->part.validator, validator, strlen(validator));
    return give_body_its_part(transfer);
}

/* Sets `range_end`, and the total if that was unknown. */
static bool take_range(struct download_transfer *transfer, const struct br_exchange *exchange) {
    struct br_byte_range range;
    if (!br__reply_range(exchange, &range) || range.start != transfer->range_start ||
        (transfer->total && range.total != transfer->total))
        return false;
    transfer->range_end = range.end;
    transfer->total = range.total;
    return true;
}

/* A server may answer a range without looking at If-Range. */
static bool is_same_version(const struct download_transfer *transfer,
                            const struct br_exchange *exchange) {
    unsigned missing = transfer->part.flags ^ flags_of(exchange);
    if (missing & BR_PART_IS_ENCODED)
        return false;
    if ((missing & BR_PART_IS_NAMED) && !transfer->request->item->body)
        return false;
    const char *validator = br__exchange_header(exchange, "ETag", 0);
    if (!validator)
        validator = br__exchange_header(exchange, "Last-Modified", 0);
    return validator && strcmp(validator, transfer->validator) == 0;
}

/* The next attempt asks for the whole, so this can happen only once for each that broke. */
static struct br_error *refuse_range(struct download_transfer *transfer) {
    transfer->is_spoiled = true;
    if (transfer->asks_range)
        transfer->request->reply.repeat = (struct br_repeat){.uncounted = true, .wait_ms = 1};
    return br_error_retryable(
        br_error_new(BR_HTTP, "the download cannot go on from where it stopped"));
}

static struct br_error *open_rest(struct download_transfer *transfer,
                                  const struct br_exchange *exchange) {
    struct br_item *item = transfer->request->item;
    if (exchange->status != 206 || !is_same_version(transfer, exchange) ||
        !take_range(transfer, exchange))
        return refuse_range(transfer);
    struct br_error *err =
        br__body_check_length(transfer->total, transfer->request->step->web->largest_body);
    if (!err && !item->body && !(err = open_body(transfer, exchange)))
        err = give_body_its_part(transfer);
    if (!err)
        br__body_resume(item->body, transfer->range_start);
    return err;
}

/* The stored file stands in for the body, so that it gets the same checks. */
static struct br_error *open_stored(struct download_transfer *transfer,
                                    const struct br_exchange *exchange) {
    struct br_item *item = transfer->request->item;
    struct br_download *download = transfer->download;
    if (!transfer->asks_if_changed)
        return refuse_range(transfer);
    start_over(transfer);
    struct br_error *err =
        br__body_check_length(download->stored.size, transfer->request->step->web->largest_body);
    if (err || !(item->body = br__body_new(NULL)))
        return err ? err : br_error_no_memory();
    struct br_buf path = {0};
    br__filename_add_path(&path, mirror_of(transfer)->folder, item);
    item->body->path = br__buf_take(&path);
    item->body->name = strdup(download->name);
    item->body->length = download->stored.size;
    if (!item->body->path || !item->body->name)
        return br_error_no_memory();
    br__web_describe_body(item->body, download->labels[BR_LABEL_TYPE],
                          download->labels[BR_LABEL_FILENAME]);
    download->is_name_open = false;
    item->outcome.unchanged = true;
    return br__labels_renew(download, exchange);
}

static struct br_error *on_open(const struct br_exchange *exchange, void *request) {
    struct download_transfer *transfer = transfer_of(request);
    if (exchange->status == 304)
        return open_stored(transfer, exchange);
    if (exchange->status == 416 || (exchange->status == 206 && transfer->asks_range))
        return open_rest(transfer, exchange);
    return open_whole(transfer, exchange);
}

/* Takes an error of the writer, and gives the one that the attempt ends with. */
static struct br_error *spoil(struct download_transfer *transfer, struct br_error *err) {
    transfer->is_spoiled = true;
    if (err->code != BR_CHANGED)
        return err;
    br_error_free(err);
    return refuse_range(transfer);
}

static struct br_error *on_bytes(const char *bytes, size_t length, void *request) {
    struct download_transfer *transfer = transfer_of(request);
    struct br_item *item = transfer->request->item;
    if (item->outcome.unchanged)
        return NULL;
    if (transfer->range_end && item->body->length + length > transfer->range_end)
        return refuse_range(transfer);
    struct br_error *err = br__body_writer_add(transfer->writer, item->body, bytes, length);
    return err ? spoil(transfer, err) : NULL;
}

static struct br_promise *wait_for_room(void *request) {
    struct download_transfer *transfer = transfer_of(request);
    return br__body_writer_room(transfer->writer, transfer->request->item->body);
}

static struct br_promise *on_write_error(const struct br_error *error, void *user) {
    struct download_transfer *transfer = user;
    return br_promise_rejected(transfer->writer->runtime, spoil(transfer, br_error_ref(error)));
}

/* Starting again is no gain until it gets further than before, or a server could hold us for ever.
 */
static struct br_promise *keep_for_later(struct download_transfer *transfer) {
    struct br_body *body = transfer->request->item->body;
    uint64_t to_beat = transfer->range_end ? transfer->held : transfer->most_held;
    transfer->request->reply.repeat.uncounted = body->length > to_beat;
    transfer->held = body->length;
    transfer->most_held = BR_MAX(transfer->most_held, body->length);
    return br_promise_catch(br__body_writer_pause(transfer->writer, body), on_write_error,
                            transfer);
}

/* A server may send less than it was asked for, and is then asked for more at once. */
static struct br_promise *ask_for_more(void *value, void *user) {
    (void)value;
    struct download_transfer *transfer = user;
    transfer->request->reply.repeat.wait_ms = transfer->request->reply.repeat.uncounted;
    struct br_error *err =
        br_error_new(BR_NETWORK, "the body broke off after %" PRIu64 " of %" PRIu64 " bytes",
                     transfer->held, transfer->total);
    return br_promise_rejected(transfer->writer->runtime, br_error_retryable(err));
}

static struct br_promise *finish_body(struct download_transfer *transfer) {
    struct br_item *item = transfer->request->item;
    transfer->is_whole = true;
    if (item->outcome.unchanged)
        return NULL;
    struct br_promise *finished = br__body_writer_finish(transfer->writer, item->body);
    return finished ? br_promise_catch(finished, on_write_error, transfer) : NULL;
}

static struct br_promise *on_close(bool is_whole, void *request) {
    struct download_transfer *transfer = transfer_of(request);
    struct br_item *item = transfer->request->item;
    bool is_short = transfer->range_end && item->body->length < transfer->total;
    if (is_whole && !is_short)
        return finish_body(transfer);
    item->outcome.unchanged = false;
    if (transfer->is_spoiled || !transfer->validator || !item->body->length) {
        start_over(transfer);
        return NULL;
    }
    struct br_promise *kept = keep_for_later(transfer);
    return is_whole ? br_promise_then(kept, ask_for_more, transfer) : kept;
}

static struct br_error *take_earlier_part(struct download_transfer *transfer) {
    const struct br_part_file *part =
        br__parts_find(&mirror_of(transfer)->parts, br__download_key(transfer->download));
    if (!part)
        return NULL;
    transfer->part = *part;
    transfer->total = part->total;
    transfer->held = transfer->download->part_length;
    transfer->validator = strdup(part->validator);
    return transfer->validator ? NULL : br_error_no_memory();
}

struct br_error *br__transfer_begin(struct br_request *request, struct br_body_writer *writer) {
    static const struct br_http_sink sink = {
        .open = on_open, .write = on_bytes, .room = wait_for_room, .close = on_close};
    struct download_transfer *transfer = request->own = malloc(sizeof *transfer);
    if (!transfer)
        return br_error_no_memory();
    *transfer = (struct download_transfer){
        .request = request, .download = request->item->download, .writer = writer};
    request->http.sink = &sink;
    request->http.conditions = &transfer->conditions;
    struct br_error *err = take_earlier_part(transfer);
    if (!err)
        set_conditions(transfer);
    return err;
}

void br__transfer_retry(struct br_request *request) {
    struct download_transfer *transfer = request->own;
    if (transfer->is_spoiled)
        start_over(transfer);
    set_conditions(transfer);
}

void br__transfer_end(struct br_request *request) {
    struct download_transfer *transfer = request->own;
    struct br_item *item = request->item;
    if (!transfer)
        return;
    const struct br_error *error = item->outcome.error;
    if (!error && transfer->is_whole) {
        item->outcome.bytes = (int64_t)item->body->length;
    } else {
        if (transfer->is_spoiled || !error || error->code == BR_WRITE)
            start_over(transfer);
        br__body_release(item->body);
        item->body = NULL;
        item->outcome.unchanged = false;
    }
    br__headers_release(&transfer->conditions);
    free(transfer->validator);
    free(transfer);
}
