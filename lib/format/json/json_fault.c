/* Puts a failed JSON scan into plain words, naming the usual slips for what they are. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "base/text.h"
#include "base/utf8.h"
#include "format/json/json.h"

struct scene {
    const struct br_json_scan *scan;
    struct br_reading *reading;
    const char *at, *end;
    const char *whole; /* "file" or "line" */
    char closer;
};

#define SAY(scene, place, ...)                                                                     \
    br__reading_problem((scene)->reading, (size_t)((place) - (scene)->reading->origin), BR_SYNTAX, \
                        NULL, __VA_ARGS__)

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static size_t word_length(const struct scene *scene, const char *word) {
    const char *p = word;
    while (p < scene->end && (isalnum((unsigned char)*p) || *p == '_' || *p == '$'))
        p++;
    return (size_t)(p - word);
}

static size_t character_length(const struct scene *scene) {
    return *scene->at & 0x80 ? br__utf8_sequence(scene->at, (size_t)(scene->end - scene->at)) : 1;
}

static const char *kind_of_character(uint32_t c) {
    if (c == 0xa0)
        return "a no-break space";
    if (c == 0xfeff)
        return "a byte order mark";
    if (c == ' ')
        return "a space";
    return c < 0x80 ? "a control character" : "a character that belongs in a string";
}

/* The word or character at fault, for "found ...". */
static struct br_excerpt found(const struct scene *scene) {
    struct br_excerpt words;
    size_t size = character_length(scene), word = word_length(scene, scene->at);
    uint32_t c = br__utf8_decode(scene->at, size);
    if (c > ' ' && c < 0x7f)
        snprintf(words.text, sizeof words.text, "'%.*s'", (int)BR_MIN(BR_MAX(word, 1), 40),
                 scene->at);
    else
        snprintf(words.text, sizeof words.text, "%s (U+%04" PRIX32 ")", kind_of_character(c), c);
    return words;
}

/* The last byte before the fault that is not white space; the fault itself if there is none. */
static const char *previous(const struct scene *scene) {
    for (const char *p = scene->at; p > scene->reading->origin;)
        if (!isspace((unsigned char)*--p))
            return p;
    return scene->at;
}

static uint64_t line_of(const struct scene *scene, size_t offset) {
    return br__position_after(scene->reading->position, scene->reading->origin, offset).line;
}

/* The string or container that the text ends in, or NULL. */
static const char *unclosed_thing(const struct scene *scene) {
    if (scene->scan->fault == BR_JSON_IN_STRING)
        return "a string";
    if (!scene->closer)
        return NULL;
    return scene->closer == ']' ? "an array" : "an object";
}

static uint64_t opening_line(const struct scene *scene) {
    const struct br_json_scan *scan = scene->scan;
    const struct br_json_level *level = &scan->levels[scan->depth];
    if (scan->fault == BR_JSON_IN_STRING)
        return line_of(scene, (size_t)(scan->token - scene->reading->origin));
    return level->offset == BR_JSON_GONE ? level->line : line_of(scene, level->offset);
}

static void explain_end(const struct scene *scene, bool is_line) {
    const struct br_json_scan *scan = scene->scan;
    const char *inside = unclosed_thing(scene);
    if (!inside && scan->fault == BR_JSON_IN_NUMBER)
        SAY(scene, scene->end, "%s ends inside a number", scene->whole);
    else if (!inside)
        SAY(scene, scene->end, "%s is empty", scene->whole);
    else if (is_line)
        SAY(scene, scene->end, "line ends inside %s; each record must be whole on one line",
            inside);
    else
        SAY(scene, scene->end, "file ends inside %s that opened on line %" PRIu64, inside,
            opening_line(scene));
}

static void explain_string(const struct scene *scene) {
    const char *at = scene->at;
    if (*at == '\n' || *at == '\r')
        SAY(scene, at, "line break inside a string: close the string, or write \\n");
    else if (*at == '\t')
        SAY(scene, at, "tab inside a string: write \\t");
    else if (!*at)
        SAY(scene, at,
            "NUL byte inside a string: write \\u0000, or use --encoding if this is UTF-16");
    else if (*at != '\\')
        SAY(scene, at, "control character inside a string: write \\u%04X", (unsigned)*at);
    else if (at[1] == 'u')
        SAY(scene, at, "\\u must be followed by four hexadecimal digits");
    else if (isgraph((unsigned char)at[1]))
        SAY(scene, at, "\\%c is not an escape: write a backslash as \\\\", at[1]);
    else
        SAY(scene, at, "stray backslash: write a backslash as \\\\");
}

static void explain_number(const struct scene *scene) {
    const char *at = scene->at;
    if (at[-1] == '-' && at - 1 == scene->scan->token && strncasecmp(at, "inf", 3) == 0)
        SAY(scene, at - 1, "-Infinity is not a JSON number");
    else
        SAY(scene, at, "expected a digit after '%c' in a number, found %s", at[-1],
            found(scene).text);
}

static bool explain_word(const struct scene *scene) {
    enum { LITERALS = 3 }; /* the words that JSON has come first */
    static const struct {
        const char *word, *advice;
    } words[] = {
        {"true", "write true"},
        {"false", "write false"},
        {"null", "write null"},
        {"none", "write null"},
        {"nil", "write null"},
        {"undefined", "write null"},
        {"nan", "numbers must be finite"},
        {"infinity", "numbers must be finite"},
    };
    size_t length = word_length(scene, scene->at);
    if (!length)
        return false;
    const char *advice = "text needs double quotes";
    for (size_t i = 0; i < BR_COUNT(words); i++) {
        if (strncasecmp(words[i].word, scene->at, length) != 0)
            continue;
        if (!words[i].word[length])
            advice = words[i].advice;
        else if (i < LITERALS && scene->at + length == scene->end)
            advice = "is the end cut off?";
    }
    SAY(scene, scene->at, "%s is not a JSON value: %s", found(scene).text, advice);
    return true;
}

static void explain_value(const struct scene *scene) {
    const char *at = scene->at;
    if (*at == '+')
        SAY(scene, at, "a number cannot start with '+'");
    else if (*at == '.')
        SAY(scene, at, "a number needs a digit before '.'");
    else if (*at == '<' && !scene->closer)
        SAY(scene, at, "expected a value, found '<': this looks like HTML or XML");
    else if (!explain_word(scene))
        SAY(scene, at, "expected a value, found %s", found(scene).text);
}

static void explain_after_value(const struct scene *scene, bool is_line) {
    const char *at = scene->at, *before = previous(scene);
    bool starts_value = *at && strchr("\"{[-0123456789tfn", *at);
    if (before + 1 == at && *before == '0' && isdigit((unsigned char)*at))
        SAY(scene, before, "a number cannot have a leading zero; put codes in double quotes");
    else if (before + 1 == at && *before == '0' && (*at | 0x20) == 'x')
        SAY(scene, before, "hexadecimal numbers are not JSON");
    else if (before + 1 == at && *before == '"' && isalnum((unsigned char)*at))
        SAY(scene, before,
            "text follows this closing quote: write a quote inside a string as \\\"");
    else if (scene->closer && starts_value)
        SAY(scene, at, "missing comma before %s", found(scene).text);
    else if (scene->closer)
        SAY(scene, at, "expected ',' or '%c', found %s", scene->closer, found(scene).text);
    else if (starts_value && !is_line && (*at | 0x20) == '{')
        SAY(scene, at,
            "a second value follows the first; to read them all, use --format json-stream");
    else
        SAY(scene, at, "found %s after the end of the value", found(scene).text);
}

/* Slips that read the same wherever in the grammar they stand. */
static bool explain_habit(const struct scene *scene) {
    const char *at = scene->at, *before = previous(scene);
    if (starts_with(at, "//") || starts_with(at, "/*"))
        SAY(scene, at, "comments are not JSON; --format jsonc allows them in a single document");
    else if (*at == '#')
        SAY(scene, at, "comments with '#' are not JSON");
    else if (*at == '\'')
        SAY(scene, at, "strings need double quotes, not single quotes");
    else if (starts_with(at, "\u201c") || starts_with(at, "\u201d") || starts_with(at, "\u201e"))
        SAY(scene, at, "strings need straight double quotes, not curly quotes");
    else if (*before == ',' && (*at == ']' || *at == '}'))
        SAY(scene, before, "trailing comma before '%c'", *at);
    else if (!*at)
        SAY(scene, at, "found a NUL byte: the file is damaged, or needs --encoding for UTF-16");
    else
        return false;
    return true;
}

void br__json_explain(const struct br_json_scan *scan, struct br_reading *reading, const char *end,
                      bool is_line) {
    if (br__findings_full(&reading->findings)) {
        reading->findings.problem_count++;
        return;
    }
    const struct scene scene = {.scan = scan,
                                .reading = reading,
                                .at = scan->at,
                                .end = end,
                                .whole = is_line ? "line" : "file",
                                .closer = scan->closers[scan->depth]};
    size_t offset = (size_t)(scan->at - reading->origin);
    bool in_string = scan->fault == BR_JSON_IN_STRING;
    if (scan->fault == BR_JSON_NO_MEMORY)
        br__findings_add(&reading->findings, br_error_no_memory());
    else if (scan->fault == BR_JSON_TOO_DEEP)
        br__reading_too_deep(reading, offset, BR_MAX_DEPTH);
    else if (scan->at == end || (in_string && *scan->at == '\\' && scan->at + 1 == end))
        explain_end(&scene, is_line);
    else if (!character_length(&scene))
        br__reading_bad_byte(reading, offset);
    else if (in_string)
        explain_string(&scene);
    else if (scan->fault == BR_JSON_IN_NUMBER)
        explain_number(&scene);
    else if (explain_habit(&scene))
        return;
    else if (scan->fault == BR_JSON_WANT_VALUE)
        explain_value(&scene);
    else if (scan->fault == BR_JSON_WANT_KEY)
        SAY(&scene, scan->at, "expected a key in double quotes, found %s", found(&scene).text);
    else if (scan->fault == BR_JSON_WANT_COLON)
        SAY(&scene, scan->at, "expected ':' after the key, found %s", found(&scene).text);
    else
        explain_after_value(&scene, is_line);
}
