/* Drives libfyaml over one document, and puts its faults in plain words. */
#include <errno.h>
#include <libfyaml.h>

#include "format/records.h"
#include "format/yaml/yaml.h"

/* By a part of libfyaml's message; the first that fits wins. Its other messages are clear. */
static const struct {
    const char *part, *words;
} causes[] = {
    {"tab ", "a tab cannot indent YAML; use spaces"},
    {"used tabs", "a tab cannot indent YAML; use spaces"},
    {"Illegal placement of ':'", "a key in brackets must be on one line with its ':'"},
    {"unexpected alias", "an alias cannot have an anchor or a tag"},
    {"no linebreak found", "text after '|' or '>' must start on the next line"},
    {"at the end of block sequence", "expected '-' or a key here; check the indentation"},
    {"could not find expected ':'", "expected ':' after this key"},
    {"invalid multiline plain key", "a key cannot span lines; check the ':' and the indentation"},
    {"invalid mapping in plain multiline", "a key cannot span lines; check the indentation"},
    {"mapping on the same line", "a second ': ' on one line; put the value in quotes"},
    {"same line as previous key", "a second ': ' on one line; put the value in quotes"},
    {"invalid value after mapping", "expected 'key: value' here"},
    {"did not find expected key", "expected a key here; check the indentation"},
    {"did not find expected '-'", "expected '-' here; check the indentation"},
    {"did not find expected node content", "expected a value here"},
    {"without closing quote", "this quote is never closed"},
    {"marker in ", "a quote is still open at this document marker"},
    {"wrongly indented double-quoted", "a quote is not closed, or its next line is not indented"},
    {"wrongly indented single-quoted", "a quote is not closed, or its next line is not indented"},
    {"wrongly indented flow", "a bracket is not closed, or its next line is not indented"},
    {"without a closing bracket", "a '[' is never closed"},
    {"missing comma in flow sequence", "expected ',' or ']'"},
    {"missing comma in flow mapping", "expected ',' or '}'"},
    {"invalid trailing content after", "text follows the closing quote"},
    {"indent for", "the indentation fits no level above"},
    {"indentation in mapping", "the indentation fits no level above"},
    {"wrong indendation", "the indentation fits no level above"},
    {"missing document start", "text follows the end of the document; check the indentation"},
    {"plain scalar cannot start with", "a value that starts with this character needs quotes"},
};

static const char *plain_words(const char *message) {
    for (size_t i = 0; i < BR_COUNT(causes); i++)
        if (strstr(message, causes[i].part))
            return causes[i].words;
    return message;
}

static void explain(const struct br_yaml_graph *graph, const struct fy_diag_error *fault,
                    size_t length) {
    const struct fy_mark *mark = fault && fault->fyt ? fy_token_start_mark(fault->fyt) : NULL;
    size_t offset = BR_MIN(mark ? mark->input_pos + graph->shift : graph->reached, length);
    /* Text that was copied from a web page has these, and nobody can see them. */
    const char *at = graph->reading->origin + offset;
    bool has_no_break = memmem(at, br__records_line_after(at, length - offset), "\xc2\xa0", 2);
    const char *words = fault ? plain_words(fault->msg) : "what follows is not valid YAML";
    br__reading_problem(graph->reading, offset, BR_SYNTAX, NULL, "%s%s", words,
                        has_no_break ? "; this line has a no-break space (U+00A0), which is text"
                                     : "");
}

static bool is_node(const struct fy_event *event) {
    return event->type != FYET_STREAM_START && event->type != FYET_STREAM_END &&
           event->type != FYET_DOCUMENT_START && event->type != FYET_DOCUMENT_END;
}

/* Sets *is_broken if the parser stops at a fault. */
static struct br_error *take_events(struct br_yaml_graph *graph, struct fy_parser *parser,
                                    bool *is_broken) {
    struct br_error *err = NULL;
    for (bool goes_on = true; goes_on && !err; err = br_worker_check(graph->reading->worker)) {
        errno = 0;
        struct fy_event *event = fy_parser_parse(parser);
        if (!event) {
            *is_broken = errno != ENOMEM;
            return *is_broken ? NULL : br_error_no_memory();
        }
        goes_on =
            is_node(event) ? br__yaml_graph_add(graph, event) : event->type != FYET_STREAM_END;
        fy_parser_event_free(parser, event);
    }
    return err;
}

static void say_nothing(struct fy_diag *diag, void *user, const char *text, size_t length) {
    (void)diag, (void)user, (void)text, (void)length;
}

/* libfyaml misreads a block scalar at the root unless it follows "---", so it gets such a copy. */
static bool set_input(struct br_yaml_graph *graph, struct fy_parser *parser, size_t length) {
    static const char marker[] = "--- ";
    const char *text = graph->reading->origin, *block = br__yaml_root_block(text, length);
    graph->shift = 0;
    if (!block)
        return fy_parser_set_string(parser, text, length) == 0;
    size_t skipped = (size_t)(block - text), size = strlen(marker) + length - skipped;
    char *copy = br__arena_alloc(&graph->reading->scratch->tree.strings, size);
    if (!copy)
        return false;
    memcpy(mempcpy(copy, marker, strlen(marker)), block, length - skipped);
    graph->shift = skipped - strlen(marker);
    return fy_parser_set_string(parser, copy, size) == 0;
}

/*
 * A closing bracket right under its key breaks the specification, yet people write it all the time
 * and other readers take it. libfyaml can only allow all such indentation or none, so it is allowed
 * on a second try, in a document that has this fault before any other.
 */
static struct br_error *parse(struct br_yaml_graph *graph, size_t length, bool *is_lenient) {
    struct br_reading *reading = graph->reading;
    struct fy_diag *diag =
        fy_diag_create(&(struct fy_diag_cfg){.output_fn = say_nothing, .level = FYET_ERROR});
    if (!diag)
        return br_error_no_memory();
    fy_diag_set_collect_errors(diag, true);
    struct fy_parser *parser = fy_parser_create(
        &(struct fy_parse_cfg){.flags = FYPCF_QUIET | FYPCF_DEFAULT_VERSION_1_2 | FYPCF_JSON_NONE |
                                        (*is_lenient ? FYPCF_SLOPPY_FLOW_INDENTATION : 0),
                               .diag = diag});
    uint64_t problems_before = reading->findings.problem_count;
    bool is_broken = false;
    br__yaml_graph_start(graph);
    struct br_error *err = parser && set_input(graph, parser, length)
                               ? take_events(graph, parser, &is_broken)
                               : br_error_no_memory();
    if (is_broken) {
        const struct fy_diag_error *fault = fy_diag_errors_iterate(diag, &(void *){NULL});
        if (!*is_lenient && fault && strstr(fault->msg, " end in flow mode") &&
            reading->findings.problem_count == problems_before)
            *is_lenient = true;
        else
            explain(graph, fault, length);
    }
    fy_diag_set_collect_errors(diag, false);
    if (parser)
        fy_parser_destroy(parser);
    fy_diag_destroy(diag);
    return err;
}

struct br_error *br__yaml_parse(struct br_yaml_graph *graph, size_t length) {
    int64_t alias_room = graph->alias_room;
    bool is_lenient = false;
    struct br_error *err = parse(graph, length, &is_lenient);
    if (err || !is_lenient)
        return err;
    graph->alias_room = alias_room;
    return parse(graph, length, &is_lenient);
}
