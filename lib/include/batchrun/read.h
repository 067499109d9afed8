/* How content is read. */
#ifndef BATCHRUN_READ_H
#define BATCHRUN_READ_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/** All zero is the default. */
struct br_read_options {
    const char *format;   /**< A name from br_format_name(); NULL goes by each extension. */
    const char *encoding; /**< An iconv name; NULL is UTF-8. */
    uint64_t max_size;    /**< For one record and for a document held whole; 0: 64 MiB and 1 GiB. */
    char delimiter;       /**< Between the cells of a table; 0 finds it. */
    char decimal;         /**< '.' or ',' in a table's numbers; 0 finds it. */
    bool no_header;       /**< A table's first row is data. */
    uint64_t header_line; /**< The line that a table's header starts on; 0 finds it. */
};

/** The names of the formats, from index 0; NULL past the last. */
const char *br_format_name(size_t index);

#endif
