#include "http/headers.h"

#include <ctype.h>
#include <curl/curl.h>
#include <string.h>
#include <strings.h>

#include "base/utf8.h"

static bool is_name_character(char character) {
    return character > ' ' && character < 0x7f && !strchr("\"(),/:;<=>?@[\\]{}", character);
}

static struct br_error *check_line(const char *line, size_t length) {
    size_t name = 0;
    while (name < length && is_name_character(line[name]))
        name++;
    if (!name || name == length || line[name] != ':')
        return br_error_new(BR_USAGE, "a header must read 'Name: value'");
    for (size_t i = name; i < length; i++)
        if (iscntrl((unsigned char)line[i]) && line[i] != '\t')
            return br_error_new(BR_USAGE, "the header %.*s holds a line break or control character",
                                (int)name, line);
    return NULL;
}

struct br_error *br__headers_add(struct br_headers *headers, const char *line, size_t length) {
    struct br_error *err = check_line(line, length);
    if (err)
        return err;
    /* Made here, and not by libcurl, which need not be loaded yet. */
    struct curl_slist *node = br__arena_alloc(&headers->arena, sizeof *node);
    char *copy = br__arena_copy(&headers->arena, line, length);
    if (!node || !copy)
        return br_error_no_memory();
    *node = (struct curl_slist){.data = copy};
    *(headers->last ? &headers->last->next : &headers->first) = node;
    headers->last = node;
    return NULL;
}

bool br__headers_has_like(const struct br_headers *headers, const char *line) {
    for (const struct curl_slist *node = headers->first; node; node = node->next)
        if (strncasecmp(node->data, line, strcspn(line, ":") + 1) == 0)
            return true;
    return false;
}

struct br_error *br__headers_add_once(struct br_headers *headers, const char *line, size_t length) {
    for (const struct curl_slist *node = headers->first; node; node = node->next)
        if (strlen(node->data) == length && memcmp(node->data, line, length) == 0)
            return NULL;
    return br__headers_add(headers, line, length);
}

struct br_error *br__headers_add_all(struct br_headers *headers, const struct br_headers *more,
                                     const struct br_headers *except) {
    struct br_error *err = NULL;
    for (const struct curl_slist *node = more->first; !err && node; node = node->next)
        if (!except || !br__headers_has_like(except, node->data))
            err = br__headers_add(headers, node->data, strlen(node->data));
    return err;
}

static struct br_error *add_file_line(struct br_headers *headers, const char *line, size_t length) {
    size_t start = br__utf8_bom_length(line, length);
    while (length > start && isspace((unsigned char)line[length - 1]))
        length--;
    return start == length || line[start] == '#'
               ? NULL
               : br__headers_add(headers, line + start, length - start);
}

struct br_error *br__headers_add_lines(struct br_headers *headers, const char *text,
                                       size_t length) {
    struct br_error *err = NULL;
    for (size_t start = 0, number = 1; !err && start < length; number++) {
        const char *line_end = memchr(text + start, '\n', length - start);
        size_t end = line_end ? (size_t)(line_end - text) : length;
        err = br_error_wrap(add_file_line(headers, text + start, end - start), "line %zu", number);
        start = end + 1;
    }
    return err;
}

void br__headers_release(struct br_headers *headers) {
    br__arena_release(&headers->arena);
    *headers = (struct br_headers){0};
}
