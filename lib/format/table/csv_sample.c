#include "format/table/csv_sample.h"

/* How much of a stream that cannot seek is held, to settle a doubt in its first rows. */
#define STREAM_LOOKAHEAD (16 * BR_MIB)

static bool decode_row(const struct br_csv_sample *sample, const struct br_csv_row *source,
                       struct br_row *row) {
    struct br_arena *strings = &sample->reading->scratch->tree.strings;
    br__tree_clear(&sample->reading->scratch->tree);
    struct br_cell *decoded = br__arena_alloc(strings, source->width * sizeof *decoded);
    if (!decoded)
        return false;
    struct br_csv_cells cells = br__csv_cells(source);
    for (uint32_t i = 0; i < source->width; i++) {
        struct br_csv_cell cell = br__csv_cells_next(&cells);
        decoded[i] = source->has_escapes
                         ? br__csv_cell_decode(cell, source->quote, sample->origin, strings)
                         : br__csv_cell_inside(cell, source->quote, sample->origin);
        if (!decoded[i].text)
            return false;
    }
    *row = (struct br_row){decoded, source->width};
    return true;
}

static bool next_row(struct br_sample *base, struct br_row *row) {
    struct br_csv_sample *sample = BR_CONTAINER(base, struct br_csv_sample, sample);
    const struct br_widths *widths = &sample->dialect->widths;
    struct br_csv_row source;
    sample->rows.at = sample->origin + base->offset;
    do {
        if (!br__csv_rows_next(&sample->rows, sample->dialect, &source))
            return false;
        base->offset = (size_t)(sample->rows.at - sample->origin);
    } while (br__csv_row_is_blank(&source, sample->dialect));
    *row = (struct br_row){0};
    if (source.fault || (widths->header && !br__csv_row_fits(&source, widths)) ||
        decode_row(sample, &source, row))
        return true;
    br__findings_add(&sample->reading->findings, br_error_no_memory());
    return false;
}

struct br_csv_sample br__csv_sample(struct br_csv_rows rows, const struct br_csv_dialect *dialect,
                                    struct br_reading *reading) {
    return (struct br_csv_sample){
        {next_row, (size_t)(rows.at - reading->origin)}, rows, reading->origin, dialect, reading};
}

static struct br_error *observe(struct br_header *header, struct br_sample *sample,
                                enum br_search search) {
    struct br_row row;
    while (br__header_wants_rows(header, search) && sample->next(sample, &row)) {
        if (!br__header_observe(header, &row))
            return br_error_no_memory();
        if (header->has_concluded)
            br__header_conclude(header);
    }
    return NULL;
}

struct br_error *br__csv_search_file(struct br_header *header, const struct br_csv_dialect *dialect,
                                     struct br_reading *reading, uint64_t offset,
                                     enum br_search search) {
    struct br_file file = *reading->plain_file;
    file.offset = offset;
    file.ended = false;
    struct br_buf storage = {0};
    struct br_window window = br__window_over(&file.stream, &storage);
    size_t limit = br__reading_record_limit(reading);
    struct br_error *err = NULL;
    while (!err && !window.ended && window.length <= limit &&
           br__header_wants_rows(header, search)) {
        if ((err = br__window_extend(&window, limit + 1)))
            break;
        struct br_block block = br__records_block(&window);
        struct br_csv_sample rows = {
            .sample.next = next_row, .origin = block.text, .dialect = dialect, .reading = reading};
        err = br__csv_rows_open(&rows.rows, &block, reading->scratch)
                  ? observe(header, &rows.sample, search)
                  : br_error_no_memory();
        br__window_drop(&window, rows.sample.offset);
    }
    br__buf_release(&storage);
    return err;
}

static struct br_error *search_stream(struct br_header *header, struct br_csv_sample *rows) {
    struct br_error *err = NULL;
    for (size_t size = 256 * BR_KIB; size <= STREAM_LOOKAHEAD; size *= 2) {
        if (err || rows->rows.last || !br__header_wants_rows(header, BR_SEARCH_DOUBTS))
            break;
        err = br__csv_load_front(rows->reading, size, &rows->rows);
        rows->origin = rows->reading->origin;
        if (!err && rows->origin + rows->sample.offset < rows->rows.end)
            err = observe(header, &rows->sample, BR_SEARCH_DOUBTS);
    }
    return err;
}

/*
 * A check of a plain file can start again if a later cell needs more, so it looks no further than
 * it must. Records cannot be taken back, so for them the search comes first.
 */
static struct br_error *find_spelling(struct br_header *header, struct br_csv_sample *rows) {
    struct br_reading *reading = rows->reading;
    bool can_restart = reading->plain_file && !reading->cutter;
    struct br_error *err =
        observe(header, &rows->sample, can_restart ? BR_SEARCH_LIKELY : BR_SEARCH_ALL);
    br__header_conclude(header);
    if (err || rows->rows.last)
        return err;
    if (!reading->plain_file)
        return search_stream(header, rows);
    return br__csv_search_file(header, rows->dialect, reading,
                               reading->window.offset + rows->sample.offset,
                               can_restart ? BR_SEARCH_DOUBTS : BR_SEARCH_LIKELY);
}

bool br__csv_bind(struct br_header *header, const struct br_csv_layout *layout,
                  struct br_reading *reading) {
    struct br_csv_sample rows = br__csv_sample(layout->sample, &layout->dialect, reading);
    header->delimiter = layout->dialect.delimiter;
    if (!br__header_bind(header, &layout->outline, &rows.sample, reading))
        return false;
    struct br_error *err = find_spelling(header, &rows);
    br__findings_add(&reading->findings, err);
    return !err && br__header_settle(header, reading);
}
