/* Reading content through the data layer, with control over blocks, chunks and threads. */
#ifndef TESTS_SUPPORT_CONTENT_H
#define TESTS_SUPPORT_CONTENT_H

#include "format/format.h"
#include "support/test.h"

struct read_setup {
    const char *format;
    struct br_read_options options;
    size_t block, chunk_size; /**< 0 keeps the default. */
    unsigned threads;         /**< 0 reads on this thread. */
    bool values;              /**< Build and keep the values. */
    const struct br_column *columns;
    size_t column_count;
    const struct br_visitor *visitor; /**< Takes the place of the one that keeps values. */
    const char *refused_key;          /**< Each member of a root with this name is a problem. */
};

/** Lasts until the test ends. */
struct read_result {
    struct br_findings findings; /**< The counts; `problems` is empty. */
    const char *problems;        /**< One line each: "line:column: code: message". */
    const char *values;          /**< Compact JSON, one line for each visit, in file order. */
    size_t vain_visits;          /**< By chunks that guessed wrong. They are not in `values`. */
};

struct read_result read_path(const char *path, struct read_setup setup);
struct read_result read_bytes(const void *bytes, size_t length, struct read_setup setup);
struct read_result read_text(const char *text, struct read_setup setup);

/** The lines of a corpus's index, which has tabs and no quotes. They last until the test ends. */
struct index_line {
    const struct index_line *next;
    char **names, **cells;
};
const struct index_line *read_index(const char *path);
const char *index_cell(const struct index_line *line, const char *name);

/** `piece`, `count` times over. It lasts until the test ends. */
char *repeated(const char *piece, size_t count);

/** Compact JSON, which lasts until the test ends. */
char *json_of(const struct br_value *value);

#endif
