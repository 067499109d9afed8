/* A list of items, one on each line. Its items start while it is still being written. */
#include <unistd.h>

#include "base/path.h"
#include "http/url.h"
#include "source/choice.h"
#include "source/found.h"
#include "stream/decode.h"

#define LONGEST_ENTRY (1 * BR_MIB)
#define BLANKS " \t"

struct list {
    struct br_intake *intake;
    struct br_file file;
    struct br_window window;
    bool by_lines;
    bool has_words;                             /* for a command, so "#fff" may be one */
    enum { NOT_KNOWN, OF_PATHS, OF_URLS } kind; /* only a list of URLs has comments */
};

/* "mailto:a@example.org" is one too, unless a file has that name or a command takes any word. */
static bool is_url(const struct list *list, const char *entry) {
    if (br__url_has_scheme(entry))
        return true;
    return !list->has_words && br__url_is_opaque(entry) && access(entry, F_OK) < 0;
}

/* After a blank, "#" starts a comment; right after the address, a fragment. */
static void cut_comment(char *url) {
    for (char *blank = url; (blank = strpbrk(blank, BLANKS));) {
        char *after = blank + strspn(blank, BLANKS);
        if (*after == '#' || !*after) {
            *blank = '\0';
            return;
        }
        blank = after;
    }
}

static struct br_error *add_entry(struct list *list, char *entry) {
    char *trimmed = list->by_lines ? entry + strspn(entry, BLANKS) : entry;
    if (!*trimmed || (list->by_lines && list->kind == OF_URLS && *trimmed == '#'))
        return NULL;
    if (!is_url(list, trimmed)) {
        const struct br_found_file file = {
            .path = entry, .relative = br__path_safe_start(entry), .found_by = BR_FOUND_IN_LIST};
        return br__found_file(list->intake, file);
    }
    if (list->kind == NOT_KNOWN || !list->has_words)
        list->kind = OF_URLS;
    if (list->by_lines)
        cut_comment(trimmed);
    return br__found_url(list->intake, trimmed);
}

/* Looks past the comments at the top. False if more of the list is needed to tell. */
static bool find_kind(struct list *list) {
    const char *line = list->window.text + strspn(list->window.text, BLANKS "\r\n");
    bool are_words = list->has_words;
    while (*line == '#') {
        size_t length = strcspn(line, "\r\n");
        are_words = are_words && length > 1 && strcspn(line, BLANKS ":") >= length;
        line += length;
        line += strspn(line, BLANKS "\r\n");
    }
    if (!strpbrk(line, "\r\n") && !list->window.ended)
        return false;
    bool are_urls = *line ? is_url(list, line) : !are_words;
    list->kind = are_urls ? OF_URLS : OF_PATHS;
    return true;
}

static struct br_error *read_more(struct list *list) {
    if (list->window.length > LONGEST_ENTRY)
        return br_error_new(BR_TOO_LARGE,
                            "a line is longer than 1 MiB, so this is no list of items");
    struct br_error *err = list->file.seekable ? NULL : br__intake_flush(list->intake);
    return err ? err : br__window_fill(&list->window, list->window.length + 1);
}

/* Adds the entry at the start of the window, or reads on if that cannot be judged yet. */
static struct br_error *advance(struct list *list) {
    struct br_window *window = &list->window;
    size_t length = list->by_lines ? strcspn(window->text, "\r\n") : strlen(window->text);
    bool has_end = length < window->length;
    if (list->by_lines && has_end && !window->text[length])
        return br_error_new(BR_SYNTAX,
                            "the list holds a NUL byte; if those separate its items, add -0");
    if ((!has_end && !window->ended) ||
        (list->by_lines && list->kind == NOT_KNOWN && !find_kind(list)))
        return read_more(list);
    char *entry = br__window_edit(window);
    entry[length] = '\0';
    br__window_drop(window, length + has_end);
    return add_entry(list, entry);
}

struct br_error *br__list_source(struct br_intake *intake, const struct br_named *named) {
    struct br_buf storage = {0};
    struct br_tools tools = {0};
    struct list list = {.intake = intake,
                        .window = br__window_over(&list.file.stream, &storage),
                        .by_lines = !intake->settings->null_separated,
                        .has_words = intake->settings->lists_hold_words};
    list.window.is_eager = true;
    struct br_error *err = br__file_open_any(&list.file, named->name, intake->worker);
    if (!err && !list.file.seekable)
        err = br__intake_flush(intake);
    if (!err)
        err = br__decode_window(&list.window, NULL, &tools, &(struct br_encoding){0});
    while (!err && (list.window.length || !list.window.ended))
        err = advance(&list);
    br__file_close(&list.file);
    br__tools_release(&tools);
    br__buf_release(&storage);
    return err;
}
