#include "format/read_ahead.h"

/* Large enough that waking the second worker costs little. */
#define BLOCK_SIZE (512 * BR_KIB)

/* Takes the place of the reading's stream and of its format, and wraps both. */
struct read_ahead {
    struct br_stream stream;
    struct br_record_format format;
    struct br_window ahead;
    size_t repeated;        /* bytes at its start that the reading's window has too */
    struct br_error *error; /* from the stream; returned once `ahead` is used up */

    const struct br_record_format *inner;
    struct br_reading *reading;
    struct br_block block;
    size_t scanned;
};

static void fill_ahead(struct read_ahead *state) {
    if (!state->error)
        state->error = br__window_fill(&state->ahead, state->repeated + 1);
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
        state->scanned = state->block.length;
        return;
    }
    reading->worker = worker;
    reading->scratch = scratch;
    state->scanned = state->inner->scan(state->inner, reading, &state->block);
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

/* Starts an empty `ahead` with the unfinished line that follows the block. */
static bool repeat_last_line(struct read_ahead *state) {
    const struct br_window *window = &state->reading->window;
    struct br_window *ahead = &state->ahead;
    size_t length = window->length - state->block.length;
    if (ahead->length || ahead->ended || state->error || !br__buf_reserve(ahead->storage, length))
        return false;
    ahead->text = memcpy(ahead->storage->data, window->text + state->block.length, length);
    ahead->length = state->repeated = length;
    return true;
}

/* The two windows trade their memory, which saves copying a block while the other worker waits. */
static void swap_windows(struct read_ahead *state) {
    struct br_window *window = &state->reading->window, *ahead = &state->ahead;
    struct br_buf used = *window->storage;
    *window->storage = *ahead->storage;
    *ahead->storage = used;
    window->offset += state->scanned;
    window->text = ahead->text;
    window->length = ahead->length;
    window->ended = ahead->ended;
    ahead->text = used.data;
    ahead->length = 0;
}

/* Goes on from block to block while each ends with a record, and so may move the window. */
static size_t scan_and_read_ahead(const struct br_record_format *format, struct br_reading *reading,
                                  const struct br_block *first) {
    struct read_ahead *state = BR_CONTAINER(format, struct read_ahead, format);
    state->block = *first;
    while (state->block.length) {
        bool may_swap = repeat_last_line(state);
        br_worker_share(reading->worker, 2, run_part, state);
        size_t repeated = state->repeated;
        state->repeated = 0;
        if (!may_swap || state->error || state->scanned < state->block.length) {
            br__window_drop(&state->ahead, repeated);
            return state->scanned;
        }
        swap_windows(state);
        state->block = br__records_block(&reading->window);
    }
    return 0;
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
