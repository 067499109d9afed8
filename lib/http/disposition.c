#include "http/disposition.h"

#include <strings.h>

#include "base/text.h"

/* Reads a token or a quoted string, and returns what follows it. */
static const char *read_value(struct br_buf *value, const char *at) {
    if (*at != '"') {
        size_t length = strcspn(at, ";"), kept = length;
        while (kept && strchr(" \t", at[kept - 1]))
            kept--;
        br__buf_add(value, at, kept);
        return at + length;
    }
    for (at++; *at && *at != '"'; at++) {
        /* Some servers send a Windows path as it is, so a backslash escapes only what it must. */
        if (*at == '\\' && (at[1] == '"' || at[1] == '\\'))
            at++;
        br__buf_add_char(value, *at);
    }
    return at;
}

static bool find_parameter(struct br_buf *value, const char *header, const char *name) {
    for (const char *at = header; (at = strchr(at, ';'));) {
        const char *key = at + strspn(at, "; \t");
        size_t length = strcspn(key, "=; \t");
        at = key + length + strspn(key + length, " \t");
        if (*at != '=')
            continue;
        value->length = 0;
        at = read_value(value, at + 1 + strspn(at + 1, " \t"));
        if (length == strlen(name) && strncasecmp(key, name, length) == 0)
            return true;
    }
    return false;
}

static void add_latin1(struct br_buf *out, const struct br_buf *text) {
    for (size_t i = 0; i < text->length; i++) {
        unsigned char byte = (unsigned char)text->data[i];
        if (byte >= 0x80)
            br__buf_add(out, (char[]){(char)(0xc0 | byte >> 6), (char)(byte & 0xbf)}, 2);
        else
            br__buf_add_char(out, (char)byte);
    }
    out->failed |= text->failed;
}

/* From "charset'language'percent-encoded". False for a charset that the standard does not name. */
static bool add_extended(struct br_buf *name, const char *value) {
    const char *language = strchr(value, '\''),
               *text = language ? strchr(language + 1, '\'') : NULL;
    bool is_latin1 = strncasecmp(value, "iso-8859-1'", strlen("iso-8859-1'")) == 0;
    if (!text || (!is_latin1 && strncasecmp(value, "utf-8'", strlen("utf-8'")) != 0))
        return false;
    struct br_buf bytes = {0};
    br__text_add_percent_decoded(&bytes, text + 1, strlen(text + 1));
    if (is_latin1)
        add_latin1(name, &bytes);
    else
        br__buf_add_buf(name, &bytes);
    br__buf_release(&bytes);
    return true;
}

/* A server must not be able to plant a file such as ".profile". */
static void add_if_safe(struct br_buf *out, const struct br_buf *name) {
    size_t start = 0;
    for (size_t i = 0; i < name->length; i++) {
        unsigned char byte = (unsigned char)name->data[i];
        if (byte < ' ' || byte == 0x7f)
            return;
        if (byte == '/' || byte == '\\')
            start = i + 1;
    }
    if (start < name->length && name->data[start] != '.')
        br__buf_add(out, name->data + start, name->length - start);
}

void br__disposition_add_filename(struct br_buf *out, const char *header) {
    if (!header)
        return;
    struct br_buf value = {0}, name = {0};
    bool is_extended =
        find_parameter(&value, header, "filename*") && add_extended(&name, br__buf_text(&value));
    if (!is_extended && find_parameter(&value, header, "filename"))
        br__buf_add_buf(&name, &value);
    add_if_safe(out, &name);
    out->failed |= value.failed || name.failed;
    br__buf_release(&value);
    br__buf_release(&name);
}
