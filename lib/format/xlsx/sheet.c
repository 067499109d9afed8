/*
 * Most of the time goes into parsing XML, so two workers share each block of a large sheet. A
 * second parser that has seen the sheet's first row takes the later half, from what looks like the
 * end of a row. Its rows count only if both parsers prove to be between rows. If not, the main
 * parser reads that half too, so the result is always that of one thread.
 */
#include "format/xlsx/sheet.h"

#include <stdlib.h>

#define SHARED_BLOCK BR_MIB

struct br_sheet {
    struct br_workbook *workbook;
    struct br_tab *tab;
    struct br_row_parser main, second;
    struct br_allowance second_allowance;
    bool has_second;
    uint64_t offset; /* in the XML */
    struct br_buf block;
    size_t middle, end; /* where the second parser's share of the block starts and ends */
};

struct br_sheet *br__sheet_open(struct br_workbook *workbook, struct br_tab *tab) {
    struct br_sheet *sheet = malloc(sizeof *sheet);
    if (!sheet)
        return NULL;
    *sheet = (struct br_sheet){.workbook = workbook, .tab = tab};
    sheet->main = (struct br_row_parser){
        .workbook = workbook, .sheet = tab->name, .allowance = &workbook->allowance};
    sheet->second = sheet->main;
    sheet->second.allowance = &sheet->second_allowance;
    br__part_open(&sheet->main.part, &br__worksheet_kind, workbook->archive, tab->path);
    return sheet;
}

/* The offset after the first "</row>" in the block from `start` on, or 0. */
static size_t after_row(const struct br_buf *block, size_t start) {
    static const char tag[] = "</row>";
    const char *found = memmem(block->data + start, block->length - start, tag, strlen(tag));
    return found ? (size_t)(found - block->data) + strlen(tag) : 0;
}

/* The start of the XML gives the second parser its encoding and its namespaces. */
static void start_second(struct br_sheet *sheet) {
    if (sheet->main.part.member->size < 2 * SHARED_BLOCK ||
        br_worker_team_size(sheet->workbook->reading->worker) == 1)
        return;
    sheet->second_allowance = sheet->workbook->allowance;
    br__part_start(&sheet->second.part, &br__worksheet_kind, sheet->tab->path);
    br__row_parser_feed(&sheet->second, sheet->block.data, after_row(&sheet->block, 0));
    sheet->has_second = br__row_parser_is_between_rows(&sheet->second);
    br__row_parser_clear(&sheet->second);
}

static void parse_half(size_t index, struct br_worker *worker, void *user) {
    (void)worker;
    struct br_sheet *sheet = user;
    const char *text = sheet->block.data;
    if (index)
        br__row_parser_feed(&sheet->second, text + sheet->middle, sheet->end - sheet->middle);
    else
        br__row_parser_feed(&sheet->main, text, sheet->middle);
}

/* Gives how much of the block is done. */
static size_t parse_halves(struct br_sheet *sheet) {
    const struct br_buf *block = &sheet->block;
    struct br_allowance *allowance = &sheet->workbook->allowance;
    sheet->middle = after_row(block, block->length / 2);
    sheet->end = after_row(block, block->length - BR_PART_BLOCK / 2);
    if (!sheet->middle || sheet->end <= sheet->middle)
        return 0;
    sheet->second_allowance = *allowance;
    uint64_t counted = allowance->bytes;
    br_worker_share(sheet->workbook->reading->worker, 2, parse_half, sheet);
    /* Rows that have no number of their own fail the last test. */
    sheet->has_second = br__row_parser_is_between_rows(&sheet->main) &&
                        br__row_parser_is_between_rows(&sheet->second) &&
                        sheet->second.first_number > sheet->main.number;
    if (!sheet->has_second)
        return sheet->middle;
    br__row_parser_join(&sheet->main, &sheet->second);
    br__part_fail(&sheet->main.part,
                  br__allowance_add_bytes(allowance, sheet->second_allowance.bytes - counted));
    return sheet->end;
}

/* The first blocks are small, since a sheet is often opened only for a look at its top. */
static void advance(struct br_sheet *sheet) {
    struct br_buf *block = &sheet->block;
    struct br_part *part = &sheet->main.part;
    bool is_shared = sheet->has_second && sheet->offset >= SHARED_BLOCK / 4;
    size_t room = is_shared ? SHARED_BLOCK : BR_PART_BLOCK;
    br__buf_clear(block);
    if (!br__buf_reserve(block, room))
        br__part_fail(part, br_error_no_memory());
    block->length = br__part_unpack(part, block->data, room);
    if (!block->length) {
        br__part_parse(part, "", 0);
        return;
    }
    if (!sheet->offset)
        start_second(sheet);
    sheet->offset += block->length;
    size_t done = block->length == SHARED_BLOCK ? parse_halves(sheet) : 0;
    br__row_parser_feed(&sheet->main, block->data + done, block->length - done);
}

struct br_sheet_row *br__sheet_next(struct br_sheet *sheet, const struct br_sheet_row *row) {
    struct br_sheet_row *const *next = row ? &row->next : &sheet->main.first;
    while (!*next && !sheet->main.part.error && !sheet->main.part.has_ended)
        advance(sheet);
    return *next;
}

struct br_sheet_row *br__sheet_take(struct br_sheet *sheet) {
    struct br_sheet_row *row = br__sheet_next(sheet, NULL);
    if (row) {
        sheet->main.first = row->next;
        sheet->main.held -= row->size;
    }
    return row;
}

bool br__sheet_has_failed(const struct br_sheet *sheet) {
    return sheet->main.part.error;
}

struct br_error *br__sheet_close(struct br_sheet *sheet) {
    if (!sheet)
        return br_error_no_memory();
    sheet->tab->is_read |= sheet->main.part.has_ended;
    struct br_error *err = br__row_parser_close(&sheet->main);
    br_error_free(br__row_parser_close(&sheet->second));
    br__buf_release(&sheet->block);
    free(sheet);
    return err;
}
