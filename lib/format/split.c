/*
 * One large file on all the workers, with the result that one thread would give. Each chunk guesses
 * where its first record starts and counts lines from there. Chunks then join in order: one that
 * did not start exactly where the one before it ended guessed wrong, and is scanned again.
 */
#include <stdlib.h>

#include "format/read_ahead.h"

#define CHUNK_SIZE (2 * BR_MIB)
enum { ROUND_CHUNKS = 256 }; /* between two joins, which bounds the memory for results */

struct chunk {
    uint64_t start, stop; /* it holds the records that start in this range */
    uint64_t end, lines;
    bool start_is_known;
    struct br_findings findings;
    struct br_error *error;
};

struct split {
    const struct br_record_format *format;
    const struct br_reading *whole;
    struct chunk chunks[ROUND_CHUNKS];
};

/* The window starts one byte early, so that a line which starts right at the boundary is found. */
static struct br_error *guess_start(const struct br_record_format *format,
                                    struct br_reading *part) {
    struct br_window *window = &part->window;
    struct br_error *err = br__window_fill(window, 2);
    br__window_drop(window, br__records_line_after(window->text, window->length));
    if (!err && format->guess_start) {
        struct br_block block = br__records_block(window);
        br__window_drop(window, format->guess_start(format, &block, part->scratch));
    }
    return err;
}

static void scan_chunk(size_t index, struct br_worker *worker, void *user) {
    struct split *split = user;
    struct chunk *chunk = &split->chunks[index];
    const struct br_reading *whole = split->whole;
    struct br_scratch *scratch = br__scratch_of(worker);
    if (!scratch) {
        chunk->error = br_error_no_memory();
        return;
    }
    struct br_file file = *whole->plain_file;
    file.worker = worker;
    file.offset = chunk->start - !chunk->start_is_known;
    file.ended = false;
    struct br_reading part = {.options = whole->options,
                              .visitor = whole->visitor,
                              .worker = worker,
                              .scratch = scratch,
                              .window = br__window_over(&file.stream, &scratch->window),
                              .encoding = whole->encoding,
                              .position = BR_POSITION_START};
    part.window.offset = file.offset;
    part.window.block = whole->window.block;

    chunk->error = chunk->start_is_known ? NULL : guess_start(split->format, &part);
    chunk->start = part.window.offset;
    /* With no line end in sight there is no guess, and scanning a huge record twice is waste. */
    if (!chunk->start_is_known && !part.window.length)
        chunk->stop = chunk->start;
    if (!chunk->error)
        chunk->error = br__records_read_until(split->format, &part, chunk->stop);
    chunk->end = part.window.offset;
    chunk->lines = part.position.line - 1;
    chunk->findings = part.findings;
    br__scratch_trim(scratch);
}

static void release_chunk(struct chunk *chunk) {
    br__findings_release(&chunk->findings);
    br_error_free(chunk->error);
    chunk->error = NULL;
}

/* Scans and joins the next chunks, and moves *offset past their records. */
static struct br_error *run_round(struct split *split, struct br_reading *reading,
                                  size_t chunk_size, uint64_t *offset) {
    uint64_t first = *offset, left = reading->plain_file->stamp.size - first;
    size_t count = (size_t)BR_MIN((left + chunk_size - 1) / chunk_size, ROUND_CHUNKS);
    for (size_t i = 0; i < count; i++)
        split->chunks[i] = (struct chunk){.start = first + i * chunk_size,
                                          .stop = first + (i + 1) * chunk_size,
                                          .start_is_known = i == 0};
    br_worker_share(reading->worker, count, scan_chunk, split);

    struct br_error *err = NULL;
    for (size_t i = 0; i < count; i++) {
        struct chunk *chunk = &split->chunks[i];
        uint64_t stop = first + (i + 1) * chunk_size;
        if (!err && *offset < stop) {
            if (chunk->start != *offset || chunk->stop != stop) {
                release_chunk(chunk);
                *chunk = (struct chunk){.start = *offset, .stop = stop, .start_is_known = true};
                scan_chunk(i, reading->worker, split);
            }
            br__findings_join(&reading->findings, &chunk->findings, reading->position.line - 1);
            reading->position.line += chunk->lines;
            /* A chunk that ends short has met the end of the file. */
            *offset = chunk->end < stop ? UINT64_MAX : chunk->end;
            err = br_error_ref(chunk->error);
        }
        release_chunk(chunk);
    }
    return err;
}

/* Most streams are short, so one worker reads the start alone. */
static struct br_error *read_stream(const struct br_record_format *format,
                                    struct br_reading *reading, size_t chunk_size) {
    struct br_error *err = br__records_read_until(format, reading, chunk_size);
    if (err || (reading->window.ended && !reading->window.length))
        return err;
    return br__read_ahead(format, reading);
}

struct br_error *br__records_read(const struct br_record_format *format,
                                  struct br_reading *reading) {
    size_t chunk_size = reading->chunk_size ? reading->chunk_size : CHUNK_SIZE;
    if (!reading->plain_file && reading->worker && !reading->cutter)
        return read_stream(format, reading, chunk_size);
    uint64_t offset = reading->window.offset;
    uint64_t size = reading->plain_file ? reading->plain_file->stamp.size : 0;
    if (size < offset + 2 * chunk_size || reading->cutter ||
        br_worker_team_size(reading->worker) == 1)
        return br__records_read_until(format, reading, UINT64_MAX);

    struct split *split = malloc(sizeof *split);
    if (!split)
        return br_error_no_memory();
    split->format = format;
    split->whole = reading;
    struct br_error *err = NULL;
    while (!err && offset < size)
        err = run_round(split, reading, chunk_size, &offset);
    free(split);
    return err;
}
