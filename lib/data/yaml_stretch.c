/*
 * What libfyaml must not see. It takes some bytes that are not allowed for the end of its input,
 * and accepts what came before. It copies a directive to the stack. And since any bracket may open
 * a key, it holds all the tokens of a line at once.
 */
#include "base/utf8.h"
#include "data/yaml.h"

enum {
    TOKEN_COST = 400, /* bytes that it holds for a bracket, comma or colon and its value */
    LONGEST_DIRECTIVE = 4096,
};

static size_t lookahead_limit(const struct br_reading *reading) {
    return BR_MAX(br__reading_document_limit(reading), BR_GIB);
}

static bool is_token(char byte) {
    return byte == ',' || byte == ':' || byte == '[' || byte == ']' || byte == '{' || byte == '}';
}

struct br_yaml_stretch br__yaml_stretch_find(const struct br_reading *reading, size_t from) {
    const char *text = reading->origin;
    size_t length = reading->window.length, limit = lookahead_limit(reading), held = 0, line = from;
    struct br_yaml_stretch stretch = {.end = from};
    char last = 0; /* that is not a space */
    for (size_t size = 1; stretch.end < length; stretch.end += size) {
        char byte = text[stretch.end];
        size = byte & 0x80 ? br__utf8_sequence(text + stretch.end, length - stretch.end) : 1;
        if (byte == '\n' || byte == '\r') {
            held = last == '[' || last == '{' ? held : 0;
            line = stretch.end + 1;
        } else if (is_token(byte)) {
            held += TOKEN_COST;
            stretch.lookahead = BR_MAX(stretch.lookahead, held);
            if (held > limit)
                break;
        } else if (!size || ((unsigned char)byte < ' ' && byte != '\t') ||
                   (byte == '%' && stretch.end == line &&
                    strcspn(text + line, "\r\n") > LONGEST_DIRECTIVE)) {
            break;
        }
        last = (char)((unsigned char)byte > ' ' ? byte : last);
    }
    return stretch;
}

void br__yaml_stretch_refuse(struct br_reading *reading, const struct br_yaml_stretch *stretch) {
    char byte = reading->origin[stretch->end];
    if (byte & 0x80)
        br__reading_bad_byte(reading, stretch->end);
    else if (is_token(byte))
        br__reading_too_long(reading, stretch->end, "what this one line expands to",
                             lookahead_limit(reading));
    else if (byte == '%')
        br__reading_problem(reading, stretch->end, BR_TOO_LARGE, NULL,
                            "a directive is longer than the limit of %d bytes", LONGEST_DIRECTIVE);
    else
        br__reading_problem(reading, stretch->end, BR_SYNTAX, NULL,
                            "control character U+%04X is not allowed in YAML", (unsigned)byte);
}
