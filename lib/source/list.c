/* A list of items, one on each line. Its items start while it is still being written. */
#include <unistd.h>

#include "base/path.h"
#include "base/utf8.h"
#include "http/url.h"
#include "source/choice.h"
#include "source/found.h"

#define READ_SIZE (64 * BR_KIB)
#define LONGEST_ENTRY (1 * BR_MIB)
#define BLANKS " \t"

struct list {
    struct br_file file;
    struct br_buf text;
    size_t used; /* bytes of `text` that have been handed on */
    bool past_mark;
    bool has_words;                             /* for a command, so "#fff" may be one */
    enum { NOT_KNOWN, OF_PATHS, OF_URLS } kind; /* only a list of URLs has comments */
};

static struct br_error *read_more(struct list *list) {
    struct br_buf *text = &list->text;
    if (list->used)
        memmove(text->data, text->data + list->used, text->length -= list->used);
    list->used = 0;
    if (text->length > LONGEST_ENTRY)
        return br_error_new(BR_TOO_LARGE,
                            "a line is longer than 1 MiB, so this is no list of items");
    if (!br__buf_reserve(text, READ_SIZE))
        return br_error_no_memory();
    size_t got;
    struct br_error *err =
        list->file.stream.read(&list->file.stream, text->data + text->length, READ_SIZE, &got);
    text->length += got;
    if (!list->past_mark && text->length >= strlen(BR_UTF8_BOM)) {
        list->past_mark = true;
        list->used = br__utf8_bom_length(text->data, text->length);
    }
    return err;
}

/* "mailto:a@example.org" is one too, unless a file has that name or a command takes any word. */
static bool is_url(const struct list *list, const char *entry) {
    if (br__url_has_scheme(entry))
        return true;
    return !list->has_words && br__url_is_opaque(entry) && access(entry, F_OK) < 0;
}

static struct br_error *add_entry(struct list *list, struct br_intake *intake, char *entry,
                                  size_t length) {
    bool by_lines = !intake->settings->null_separated;
    const char *trimmed = by_lines ? entry + strspn(entry, BLANKS) : entry;
    if (!*trimmed || (by_lines && list->kind == OF_URLS && *trimmed == '#'))
        return NULL;
    if (!is_url(list, trimmed))
        return br__found_file(intake, (struct br_found_file){.path = entry,
                                                             .relative = br__path_safe_start(entry),
                                                             .found_by = BR_FOUND_IN_LIST});
    if (list->kind == NOT_KNOWN || !list->has_words)
        list->kind = OF_URLS;
    /* After a blank, "#" starts a comment; right after the address, a fragment. */
    for (size_t i = (size_t)(trimmed - entry); by_lines && i < length; i++)
        if (strchr(BLANKS, entry[i]) && strchr("#", entry[i + strspn(entry + i, BLANKS)]))
            entry[length = i] = '\0';
    return br__found_url(intake, trimmed);
}

/* Looks past the comments at the top. False if more of the list is needed to tell. */
static bool find_kind(struct list *list, const char *text) {
    const char *line = text + strspn(text, BLANKS "\r\n");
    bool are_words = list->has_words;
    while (*line == '#') {
        size_t length = strcspn(line, "\r\n");
        are_words = are_words && length > 1 && strcspn(line, BLANKS ":") >= length;
        line += length;
        line += strspn(line, BLANKS "\r\n");
    }
    if (!strpbrk(line, "\r\n") && !list->file.ended)
        return false;
    bool are_urls = *line ? is_url(list, line) : !are_words;
    list->kind = are_urls ? OF_URLS : OF_PATHS;
    return true;
}

/* Whether the entry at `text`, of `length` bytes, is whole and can be judged. */
static bool is_ready(struct list *list, const char *text, size_t length, bool by_lines) {
    bool whole = list->used + length < list->text.length || list->file.ended;
    return whole && (!by_lines || list->kind != NOT_KNOWN || find_kind(list, text));
}

static struct br_error *refuse_nul(const char *entry) {
    if (strncmp(entry, "\xff\xfe", 2) == 0 || strncmp(entry, "\xfe\xff", 2) == 0)
        return br_error_new(BR_ENCODING, "the list is UTF-16; save it as UTF-8");
    return br_error_new(BR_SYNTAX,
                        "the list holds a NUL byte; if those separate its items, add -0");
}

static struct br_error *read_entries(struct list *list, struct br_intake *intake) {
    bool by_lines = !intake->settings->null_separated;
    struct br_error *err = NULL;
    while (!err && (!list->file.ended || list->used < list->text.length)) {
        char *entry = (char *)br__buf_text(&list->text) + list->used;
        size_t left = list->text.length - list->used;
        size_t length = by_lines ? strcspn(entry, "\r\n") : strlen(entry);
        if (list->text.failed) {
            err = br_error_no_memory();
        } else if (by_lines && length < left && !entry[length]) {
            err = refuse_nul(entry);
        } else if (is_ready(list, entry, length, by_lines)) {
            entry[length] = '\0';
            list->used += length + (length < left);
            err = add_entry(list, intake, entry, length);
        } else if (list->file.seekable || !(err = br__intake_flush(intake))) {
            err = read_more(list);
        }
    }
    return err;
}

struct br_error *br__list_source(struct br_intake *intake, const struct br_named *named) {
    struct list list = {.has_words = intake->settings->lists_hold_words};
    struct br_error *err = br__file_open_any(&list.file, named->name, intake->worker);
    if (!err)
        err = read_entries(&list, intake);
    br__file_close(&list.file);
    br__buf_release(&list.text);
    return err;
}
