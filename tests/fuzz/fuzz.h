/* What the fuzz targets share. They write their files into the working folder. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include <stdlib.h>

#include "format/format.h"

/** Each target defines this. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define require(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))
_Noreturn void fuzz_fail(const char *what, const char *file, int line);

struct bytes {
    const char *text;
    size_t length;
};

/** Takes the first byte, which chooses among a target's options. 0 if there is none. */
unsigned take_byte(struct bytes *input);

/** Takes what stands before `separator`, or else everything. */
struct bytes take_until(struct bytes *input, char separator);

/** Takes a part that ends at a form feed, as a C string to free(). */
char *take_text(struct bytes *input);

void put_file(const char *path, struct bytes content);

/** Adds all of a file to `out`, and returns that. */
struct bytes get_file(const char *path, struct br_buf *out);

/** Set what is needed, and zero the rest. */
struct way {
    const char *format;
    struct br_read_options options;
    size_t block; /**< 0 keeps the default. */
    const struct br_visitor *visitor;
};

/** Content in memory, and a reading of it that has not begun. */
struct memory_reading {
    struct br_file file;
    struct br_scratch scratch;
    struct br_reading reading;
};

void open_reading(struct memory_reading *memory, struct bytes content, const struct way *way);

/** Describes the findings in `out`, which may be NULL, and returns the number of problems. */
uint64_t close_reading(struct memory_reading *memory, struct br_buf *out);

/** Both of the above, with the reading between them. */
uint64_t read_content(struct bytes content, const struct way *way, struct br_buf *out);

/** A visitor that writes each value to `values`, and checks the tree and the JSON made from it. */
struct recorder {
    struct br_visitor visitor;
    struct br_buf *values;
};
struct recorder recorder_into(struct br_buf *values);

/**
 * Requires the same findings at the way's block size as at the default one. With a visitor, of
 * which only the columns are used, the values must be the same too.
 */
void require_same_at_any_block(struct bytes content, struct way way);

/** Compares the two, shows them if they differ, and releases them. */
void require_same(struct br_buf *a, struct br_buf *b);

void require_well_formed(struct bytes content, const char *format);

#endif
