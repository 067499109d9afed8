#include "stream/zip_end.h"

#include "stream/window.h"

/* Sizes of records, and offsets of fields within them, from PKWARE's APPNOTE.TXT 4.3.14 to 16. */
enum { END_SIZE = 22, END_MEMBERS = 10, END_LIST_SIZE = 12, END_LIST_START = 16, END_COMMENT = 20 };
enum { LOCATOR_SIZE = 20, LOCATOR_TARGET = 8 };
enum { END64_SIZE = 56, END64_MEMBERS = 32, END64_LIST_SIZE = 40, END64_LIST_START = 48 };
enum { LONGEST_TAIL = LOCATOR_SIZE + END_SIZE + UINT16_MAX };

static uint64_t number_at(const char *bytes, size_t size) {
    uint64_t number = 0;
    while (size--)
        number = number << 8 | (unsigned char)bytes[size];
    return number;
}

/* Leaves `into` shorter than `length` only where the file ends. */
static struct br_error *read_at(const struct br_file *file, uint64_t offset, size_t length,
                                struct br_buf *into) {
    struct br_file part = br__file_at(file, offset);
    struct br_window window = br__window_over(&part.stream, into);
    window.block = length;
    struct br_error *err = br__window_fill(&window, length);
    into->length = window.length;
    return err;
}

/* The end record must end the file, but for zeros, with which some writers fill a last block. */
static const char *find_end(const struct br_buf *tail) {
    size_t filled = tail->length;
    while (filled && !tail->data[filled - 1])
        filled--;
    for (size_t after = tail->length; after >= END_SIZE; after--) {
        const char *record = tail->data + after - END_SIZE;
        if (memcmp(record, "PK\5\6", 4) != 0)
            continue;
        uint64_t comment_end = after + number_at(record + END_COMMENT, 2);
        if (comment_end >= filled && comment_end <= tail->length)
            return record;
    }
    return NULL;
}

static struct br_error *refuse(const struct br_file *file) {
    if (!file->stamp.size)
        return br_error_new(BR_SYNTAX, "file is empty, so it is not a zip archive");
    struct br_buf start = {0};
    struct br_error *err = read_at(file, 0, 2, &start);
    if (!err && memcmp(start.data, "PK", start.length) != 0)
        err = br_error_new(BR_SYNTAX, "is not a zip archive");
    br__buf_release(&start);
    if (err)
        return err;
    return br_error_new(BR_SYNTAX, "the zip archive is cut short, or other bytes follow it");
}

static struct br_error *read_end64(const struct br_file *file, uint64_t offset,
                                   struct br_zip_end *end) {
    struct br_buf record = {0};
    struct br_error *err = read_at(file, offset, END64_SIZE, &record);
    if (!err) {
        const char *at = record.data;
        if (record.length == END64_SIZE && memcmp(at, "PK\6\6", 4) == 0 &&
            number_at(at + END64_LIST_START, 8) + number_at(at + END64_LIST_SIZE, 8) == offset)
            end->members = number_at(at + END64_MEMBERS, 8);
        else
            err = refuse(file);
    }
    br__buf_release(&record);
    return err;
}

/*
 * The list of members must end where the end record starts. That unmasks a zip that was cut just
 * after another zip inside it, whose offsets count from its own start.
 */
static struct br_error *parse_tail(const struct br_file *file, const struct br_buf *tail,
                                   uint64_t tail_start, struct br_zip_end *end) {
    const char *record = find_end(tail);
    if (!record)
        return refuse(file);
    uint64_t offset = tail_start + (uint64_t)(record - tail->data);
    end->size = offset + END_SIZE;
    end->members = number_at(record + END_MEMBERS, 2);
    end->is_empty = !offset && !end->members;
    if (number_at(record + END_LIST_START, 4) + number_at(record + END_LIST_SIZE, 4) == offset)
        return NULL;
    if (record - tail->data >= LOCATOR_SIZE && memcmp(record - LOCATOR_SIZE, "PK\6\7", 4) == 0)
        return read_end64(file, number_at(record - LOCATOR_SIZE + LOCATOR_TARGET, 8), end);
    return refuse(file);
}

struct br_error *br__zip_end_read(const struct br_file *file, struct br_zip_end *end) {
    size_t length = (size_t)BR_MIN(file->stamp.size, LONGEST_TAIL);
    if (length < END_SIZE)
        return refuse(file);
    struct br_buf tail = {0};
    struct br_error *err = read_at(file, file->stamp.size - length, length, &tail);
    if (!err)
        err = parse_tail(file, &tail, file->stamp.size - length, end);
    br__buf_release(&tail);
    return err;
}
