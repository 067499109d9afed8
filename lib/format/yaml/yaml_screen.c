/*
 * What libfyaml must not see. It takes some bytes that are not allowed for the end of its input,
 * and accepts what came before. It copies a directive to the stack. Its time is quadratic in the
 * number of directives, and in the blanks after a closing quote. And since almost anything may open
 * a key, it holds all the tokens of a line at once, and of the lines after it up to a separator.
 */
#include "base/utf8.h"
#include "format/records.h"
#include "format/yaml/yaml.h"

#define LOOKAHEAD_LIMIT (512 * BR_MIB)
enum {
    TOKEN_BYTES = 210,
    FEW_TOKENS = 1000,
    LONGEST_RUN = 4096, /* of a document's directives together, and of blanks after a quote */
};

enum { TOKENS = 3, SEPARATES = 4, NEEDS_A_LOOK = 8 };

/* How many tokens each byte may start, the plain or quoted value after it included. */
static const uint8_t kinds[256] = {
    [','] = 2 | SEPARATES,
    [':'] = 3 | SEPARATES,
    ['-'] = SEPARATES,
    [']'] = 1,
    ['}'] = 1,
    ['['] = 2,
    ['{'] = 2,
    ['?'] = 2,
    ['&'] = 1,
    ['!'] = 1,
    ['*'] = 1,
    ['"'] = NEEDS_A_LOOK,
    ['\''] = NEEDS_A_LOOK,
    ['%'] = NEEDS_A_LOOK,
};

struct screen {
    struct br_reading *reading;
    size_t length;
    size_t tokens, most_tokens; /* that are held, now and at the worst line */
    size_t directives;          /* bytes of them */
    size_t scalar_indent;       /* of the current block scalar; 0 outside one */
};

static bool refuse_run(const struct screen *screen, size_t at, const char *what) {
    br__reading_problem(screen->reading, at, BR_TOO_LARGE, NULL,
                        "%s longer than the limit of %d bytes", what, LONGEST_RUN);
    return false;
}

static bool look_at(struct screen *screen, size_t line, size_t at) {
    const char *text = screen->reading->origin;
    if (text[at] == '%') {
        if (at == line)
            screen->directives += br__records_line_after(text + at, screen->length - at);
        return screen->directives <= LONGEST_RUN ||
               refuse_run(screen, at, "the directives of a document are");
    }
    if (text[at] == '"' || text[at] == '\'') {
        screen->tokens += at == line || text[at - 1] == ' ' || text[at - 1] == '\t';
        return (text[at + 1] != ' ' && text[at + 1] != '\t') ||
               strspn(text + at + 1, " \t") <= LONGEST_RUN ||
               refuse_run(screen, at, "the space after this quote is");
    }
    if (text[at] == '\t' || text[at] == '\n' || text[at] == '\r')
        return true;
    br__reading_problem(screen->reading, at, BR_SYNTAX, NULL,
                        "control character U+%04X is not allowed in YAML", (unsigned)text[at]);
    return false;
}

/* Whether a line ends in "|" or ">", so that the lines below it are text. */
static bool opens_scalar(const char *line, size_t length) {
    while (length && strchr(" \t\r\n+-123456789", line[length - 1]))
        length--;
    return length && strchr("|>", line[length - 1]) && (length == 1 || line[length - 2] == ' ');
}

static size_t count_tokens(const char *text, size_t length) {
    size_t tokens = 0;
    for (size_t i = 0; i < length; i++)
        tokens += kinds[(unsigned char)text[i]] & TOKENS;
    return tokens;
}

/* Counts the bytes that look like tokens but are text, in a quoted value that fills a line. */
static size_t count_quoted_tokens(const char *line, size_t length) {
    size_t start = strcspn(line, "\"'[{\r\n"), end = start + 1;
    if (start >= length || (line[start] != '"' && line[start] != '\''))
        return 0;
    for (;
         end < length && (line[end] != line[start] || (line[end] == '\'' && line[end + 1] == '\''));
         end++)
        end += line[end] == (line[start] == '"' ? '\\' : '\'');
    return end < length ? count_tokens(line + start, end - start) : 0;
}

/* Of the `tokens` that a line's bytes could start, those that are not inside its text. */
static size_t count_real_tokens(struct screen *screen, const char *line, size_t length,
                                size_t tokens) {
    size_t indent = strspn(line, " ");
    if (screen->scalar_indent && (indent >= screen->scalar_indent || strchr("\r\n", line[indent])))
        return 0;
    /* The text is indented past the key of "- key: |", but only past the dash of "- |". */
    size_t lead = strspn(line, " -");
    screen->scalar_indent =
        opens_scalar(line, length) ? BR_MAX(lead + !strchr("|>", line[lead]), 1) : 0;
    return tokens > FEW_TOKENS ? tokens - count_quoted_tokens(line, length) : tokens;
}

static bool screen_line(struct screen *screen, size_t line, size_t end) {
    const unsigned char *text = (const unsigned char *)screen->reading->origin;
    size_t tokens = 0;
    unsigned seen = 0;
    for (size_t at = line; at < end; at++) {
        unsigned kind = kinds[text[at]];
        tokens += kind & TOKENS;
        seen |= kind;
        if (BR_UNLIKELY(kind & NEEDS_A_LOOK || text[at] < ' ') && !look_at(screen, line, at))
            return false;
    }
    screen->tokens += count_real_tokens(screen, screen->reading->origin + line, end - line, tokens);
    screen->most_tokens = BR_MAX(screen->most_tokens, screen->tokens);
    size_t limit = (size_t)BR_MAX(screen->reading->options->max_size, LOOKAHEAD_LIMIT);
    if (screen->tokens > limit / TOKEN_BYTES) {
        br__reading_too_long(screen->reading, line, "what this one line expands to", limit);
        return false;
    }
    screen->tokens = seen & SEPARATES ? 0 : screen->tokens;
    return true;
}

bool br__yaml_screen(struct br_reading *reading, size_t length, size_t *lookahead) {
    struct screen screen = {reading, .length = br__utf8_valid_prefix(reading->origin, length)};
    for (size_t line = 0, end; line < screen.length; line = end) {
        end = line + br__records_line_after(reading->origin + line, screen.length - line);
        if (!screen_line(&screen, line, end))
            return false;
    }
    *lookahead = screen.most_tokens * TOKEN_BYTES;
    if (screen.length < length)
        br__reading_bad_byte(reading, screen.length);
    return screen.length == length;
}
