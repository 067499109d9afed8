#include "format/read_ahead.h"

/* Large enough that waking the second worker costs little. */
#define BLOCK_SIZE (512 * BR_KIB)

/* It stands in for both the reading's stream and its format. */
struct relay {
    struct br_stream stream;
    struct br_record_format format;
    struct br_window ahead;
    struct br_error *error; /* of the stream; it follows what is ahead */

    const struct br_record_format *inner;
    struct br_reading *reading;
    const struct br_block *block;
    size_t scanned;
};

static void read_ahead(struct relay *relay) {
    if (!relay->error)
        relay->error = br__window_fill(&relay->ahead, 1);
}

static struct br_error *read_relayed(struct br_stream *stream, char *into, size_t room,
                                     size_t *got) {
    struct relay *relay = BR_CONTAINER(stream, struct relay, stream);
    read_ahead(relay);
    *got = BR_MIN(room, relay->ahead.length);
    memcpy(into, relay->ahead.text, *got);
    br__window_drop(&relay->ahead, *got);
    return *got ? NULL : br_error_ref(relay->error);
}

static void scan_on(struct relay *relay, struct br_worker *worker) {
    struct br_reading *reading = relay->reading;
    struct br_worker *owner = reading->worker;
    struct br_scratch *own = reading->scratch, *scratch = br__scratch_of(worker);
    if (!scratch) {
        br__findings_add(&reading->findings, br_error_no_memory());
        relay->scanned = relay->block->length;
        return;
    }
    reading->worker = worker;
    reading->scratch = scratch;
    relay->scanned = relay->inner->scan(relay->inner, reading, relay->block);
    reading->worker = owner;
    reading->scratch = own;
    if (scratch != own)
        br__scratch_trim(scratch);
}

/* The owner takes part 0, so the streams stay on the thread that opened them. */
static void run_part(size_t index, struct br_worker *worker, void *relay) {
    if (index)
        scan_on(relay, worker);
    else
        read_ahead(relay);
}

static size_t scan_and_read_ahead(const struct br_record_format *format, struct br_reading *reading,
                                  const struct br_block *block) {
    struct relay *relay = BR_CONTAINER(format, struct relay, format);
    relay->block = block;
    br_worker_share(reading->worker, 2, run_part, relay);
    return relay->scanned;
}

struct br_error *br__relay_read(const struct br_record_format *format, struct br_reading *reading) {
    struct br_window *window = &reading->window;
    struct br_stream *source = window->stream;
    struct br_buf storage = {0};
    struct relay relay = {.stream.read = read_relayed,
                          .format = {.scan = scan_and_read_ahead, .noun = format->noun},
                          .ahead = br__window_over(source, &storage),
                          .inner = format,
                          .reading = reading};
    window->block = relay.ahead.block = BLOCK_SIZE;
    window->stream = &relay.stream;
    struct br_error *err = br__records_read_until(&relay.format, reading, UINT64_MAX);
    window->stream = source;
    br_error_free(relay.error);
    br__buf_release(&storage);
    return err;
}
