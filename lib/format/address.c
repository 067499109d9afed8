#include "format/address.h"

#include "base/buf.h"
#include "base/error.h"

static void add_column(struct br_buf *out, uint64_t column) {
    if (column > 26)
        add_column(out, (column - 1) / 26);
    br__buf_add_char(out, (char)('A' + (column - 1) % 26));
}

static void add_address(struct br_buf *out, const char *sheet, uint64_t row, uint64_t column) {
    if (!row) {
        br__buf_printf(out, "sheet '%s'", sheet);
        return;
    }
    br__buf_printf(out, strpbrk(sheet, " !-") ? "'%s'!" : "%s!", sheet);
    add_column(out, column);
    br__buf_add_number(out, row);
}

struct br_error *br__error_in_sheet(struct br_error *error, const char *sheet, uint64_t row,
                                    uint64_t column) {
    /* What may pass by itself is no fault of the sheet. */
    if (error->retryable || error->code == BR_CANCELLED)
        return error;
    struct br_buf address = {0};
    add_address(&address, sheet, row, column);
    struct br_error *copy = br__error_pointing(error->code, error->pointer, "%s: %s",
                                               br__buf_text(&address), error->message);
    if (copy != br_error_no_memory())
        copy->cause = br_error_ref(error->cause);
    br__buf_release(&address);
    br_error_free(error);
    return br__error_at(copy, row, row ? column : 0);
}
