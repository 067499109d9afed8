/* Streams a format whose records end at line ends, and splits a large file among the workers. */
#ifndef BR_FORMAT_RECORDS_H
#define BR_FORMAT_RECORDS_H

#include "format/reading.h"

/** Whole lines: the text ends with a line end, or else the content ends there. */
struct br_block {
    const char *text; /**< BR_PADDING more bytes may be read, and are zero only if `last`. */
    size_t length;
    size_t stop; /**< Records that start here or later are left alone. At most `length`. */
    bool last;
};

/** Embed it in what the format knows of one file. Several threads use it at once. */
struct br_record_format {
    /**
     * Checks and counts the records of `block`, and returns how many bytes they took; it leaves a
     * last one that is not whole. It keeps `position.line` current and sets `origin`. The result
     * must not depend on where blocks end, so it tests the record limit itself.
     */
    size_t (*scan)(const struct br_record_format *format, struct br_reading *reading,
                   const struct br_block *block);
    /**
     * Optional. `block` starts at some line in mid-file: guesses the offset of the first line that
     * starts a record. A wrong guess costs only time.
     */
    size_t (*guess_start)(const struct br_record_format *format, const struct br_block *block,
                          struct br_scratch *scratch);
    const char *noun; /**< For messages, such as "the line". */
};

/** Reads every record from the start of the window, which is at `position.line`, column 1. */
struct br_error *br__records_read(const struct br_record_format *format,
                                  struct br_reading *reading);

/** The offset just past the first line end (LF, CRLF or CR), or `length` if there is none. */
size_t br__records_line_after(const char *text, size_t length);

/** The whole lines in a window, all of them to be scanned. */
struct br_block br__records_block(const struct br_window *window);

/** Reads the records that start before stream offset `stop`. The window is left at the next. */
struct br_error *br__records_read_until(const struct br_record_format *format,
                                        struct br_reading *reading, uint64_t stop);

#endif
