/* One line of a journal. docs/reference/stored-formats.md describes it. */
#ifndef BR_JOURNAL_LINE_H
#define BR_JOURNAL_LINE_H

#include "journal/index.h"

/** The types that are no br_verdict. */
enum {
    BR_LINE_BEGIN = 'B', /**< A run starts. The key is its boot's. */
    BR_LINE_END = 'E',   /**< It ends cleanly. In format 1, the version is that of its sources. */
    BR_LINE_DELIVERY = 'D', /**< The key is its id, and the version its destination. */
    BR_LINE_SEND = 'I',     /**< What an entry stands for. The version is its delivery. */
    BR_LINE_RESERVED = 'R', /**< The item may be sent before the next sync. */
};

/** An entry holds the length of its outcome in 24 bits. */
#define BR_LONGEST_LINE (16 * BR_MIB)

/** The states of an end line. */
enum { BR_ENDED_ALL_GOOD = 'g', BR_ENDED_COMPLETE = 'c', BR_ENDED_STOPPED = 's' };

struct br_journal_line {
    char type, state;
    struct br_key key;
    uint64_t version;
    const char *text; /**< For a verdict, its entry in the report; may be empty. */
    size_t length;
};

void br__journal_line_write(struct br_buf *out, const struct br_journal_line *line);

/** `text` lacks the line break. False if it is damaged. */
bool br__journal_line_read(struct br_journal_line *line, const char *text, size_t length);

/** Numbers at the start of a line's text, each with a space after it. */
void br__journal_words_write(struct br_buf *text, const uint64_t *words, size_t count);

/** Gives the number of bytes that they took, or 0 if the text is too short. */
size_t br__journal_words_read(const struct br_journal_line *line, uint64_t *words, size_t count);

#endif
