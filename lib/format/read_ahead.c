#include "format/read_ahead.h"

/* Large enough that waking the second worker costs little. */
#define BLOCK_SIZE (512 * BR_KIB)

/* Takes the place of the reading's stream and of its format, and wraps both. */
struct read_ahead {
    struct br_stream stream;
    struct br_record_format format;
    struct br_window ahead;
    struct br_error *error; /* from the stream; returned once `ahead` is used up */

    const struct br_record_format *inner;
    struct br_reading *reading;
    const struct br_block *block;
    size_t scanned;
};

static void fill_ahead(struct read_ahead *state) {
    if (!state->error)
        state->error = br__window_fill(&state->ahead, 1);
}

static struct br_error *read_buffered(struct br_stream *stream, char *into, size_t room,
                                      size_t *got) {
    struct read_ahead *state = BR_CONTAINER(stream, struct read_ahead, stream);
    fill_ahead(state);
    *got = BR_MIN(room, state->ahead.length);
    memcpy(into, state->ahead.text, *got);
    br__window_drop(&state->ahead, *got);
    return *got ? NULL : br_error_ref(state->error);
}

static void scan_on(struct read_ahead *state, struct br_worker *worker) {
    struct br_reading *reading = state->reading;
    struct br_worker *owner = reading->worker;
    struct br_scratch *own = reading->scratch, *scratch = br__scratch_of(worker);
    if (!scratch) {
        br__findings_add(&reading->findings, br_error_no_memory());
        state->scanned = state->block->length;
        return;
    }
    reading->worker = worker;
    reading->scratch = scratch;
    state->scanned = state->inner->scan(state->inner, reading, state->block);
    reading->worker = owner;
    reading->scratch = own;
    if (scratch != own)
        br__scratch_trim(scratch);
}

/* The owner takes part 0, so the streams stay on the thread that opened them. */
static void run_part(size_t index, struct br_worker *worker, void *state) {
    if (index)
        scan_on(state, worker);
    else
        fill_ahead(state);
}

static size_t scan_and_read_ahead(const struct br_record_format *format, struct br_reading *reading,
                                  const struct br_block *block) {
    struct read_ahead *state = BR_CONTAINER(format, struct read_ahead, format);
    state->block = block;
    br_worker_share(reading->worker, 2, run_part, state);
    return state->scanned;
}

struct br_error *br__read_ahead(const struct br_record_format *format, struct br_reading *reading) {
    struct br_window *window = &reading->window;
    struct br_stream *source = window->stream;
    struct br_buf storage = {0};
    struct read_ahead state = {.stream.read = read_buffered,
                               .format = {.scan = scan_and_read_ahead, .noun = format->noun},
                               .ahead = br__window_over(source, &storage),
                               .inner = format,
                               .reading = reading};
    window->block = state.ahead.block = BLOCK_SIZE;
    window->stream = &state.stream;
    struct br_error *err = br__records_read_until(&state.format, reading, UINT64_MAX);
    window->stream = source;
    br_error_free(state.error);
    br__buf_release(&storage);
    return err;
}
