/*
 * The YAML reader. libfyaml stops for good at its first fault, but a line that starts with "---"
 * starts a document wherever it stands, so a new parser takes over from the next such line.
 */
#include <libfyaml.h>

#include "base/utf8.h"
#include "data/format.h"
#include "data/yaml.h"

enum { GRAPH_COST = 12 }; /* text, graph and names together, in sizes of the text */

struct pass {
    struct br_yaml_graph graph;
    size_t document;          /* where the one at hand starts */
    uint64_t problems_before; /* it */
    bool is_counted;          /* it is among the records already */
};

/* By a part of libfyaml's message; the first that fits wins. Its other messages are clear. */
static const struct {
    const char *part, *words;
} causes[] = {
    {"tab ", "a tab cannot indent YAML; use spaces"},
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

/* Adds the parser's fault, and moves `reached` to it. */
static void explain(struct br_yaml_graph *graph, struct fy_diag *diag) {
    void *cursor = NULL;
    const struct fy_diag_error *fault = fy_diag_errors_iterate(diag, &cursor);
    const struct fy_mark *mark = fault && fault->fyt ? fy_token_start_mark(fault->fyt) : NULL;
    if (mark)
        graph->reached = BR_MIN(graph->base + mark->input_pos, graph->reading->window.length);
    br__reading_problem(graph->reading, graph->reached, BR_SYNTAX, NULL, "%s",
                        fault ? plain_words(fault->msg) : "what follows is not valid YAML");
}

static void start_document(struct pass *pass, struct fy_event *event) {
    struct br_findings *findings = &pass->graph.reading->findings;
    const struct fy_mark *mark = event->document_start.implicit ? NULL : fy_event_start_mark(event);
    if (mark)
        pass->graph.reached = pass->graph.base + mark->input_pos;
    pass->document = pass->graph.reached;
    pass->problems_before = findings->problem_count;
    pass->is_counted = true;
    findings->records++;
    br__yaml_graph_start(&pass->graph);
}

static struct br_error *end_document(struct pass *pass) {
    struct br_reading *reading = pass->graph.reading;
    pass->is_counted = false;
    if (!reading->visitor || reading->findings.problem_count > pass->problems_before)
        return NULL;
    struct br_error *err = br__yaml_tree_build(&pass->graph);
    if (!err)
        reading->visitor->visit(reading->visitor, reading, reading->scratch->tree.values);
    return err;
}

/* Sets *broken if it stops at a fault, which is at `reached`. */
static struct br_error *take_events(struct pass *pass, struct fy_parser *parser,
                                    struct fy_diag *diag, bool *broken) {
    struct br_error *err = NULL;
    for (bool ended = false; !err && !ended && !*broken;) {
        struct fy_event *event = fy_parser_parse(parser);
        if (!event) {
            *broken = true;
            explain(&pass->graph, diag);
            break;
        }
        if (event->type == FYET_STREAM_END)
            ended = true;
        else if (event->type == FYET_DOCUMENT_START)
            start_document(pass, event);
        else if (event->type == FYET_DOCUMENT_END)
            err = end_document(pass);
        else if (event->type != FYET_STREAM_START)
            *broken = !br__yaml_graph_add(&pass->graph, event);
        fy_parser_event_free(parser, event);
        if (!err)
            err = br_worker_check(pass->graph.reading->worker);
    }
    return err;
}

static void say_nothing(struct fy_diag *diag, void *user, const char *text, size_t length) {
    (void)diag, (void)user, (void)text, (void)length;
}

static struct br_error *parse(struct pass *pass, size_t start, size_t end, bool *broken) {
    struct fy_diag *diag =
        fy_diag_create(&(struct fy_diag_cfg){.output_fn = say_nothing, .level = FYET_ERROR});
    if (!diag)
        return br_error_no_memory();
    fy_diag_set_collect_errors(diag, true);
    struct fy_parser *parser = fy_parser_create(&(struct fy_parse_cfg){
        .flags = FYPCF_QUIET | FYPCF_DEFAULT_VERSION_1_2 | FYPCF_JSON_NONE, .diag = diag});
    struct br_error *err = br_error_no_memory();
    pass->graph.base = pass->graph.reached = pass->document = start;
    pass->is_counted = false;
    if (parser &&
        fy_parser_set_string(parser, pass->graph.reading->origin + start, end - start) == 0)
        err = take_events(pass, parser, diag, broken);
    fy_diag_set_collect_errors(diag, false);
    if (parser)
        fy_parser_destroy(parser);
    fy_diag_destroy(diag);
    return err;
}

static bool starts_line(const char *text, size_t at) {
    return !at || text[at - 1] == '\n' || text[at - 1] == '\r';
}

static bool is_marker(const char *text, size_t at) {
    return starts_line(text, at) && strncmp(text + at, "---", 3) == 0 &&
           strchr(" \t\r\n", text[at + 3]);
}

/* Goes back from a marker over its directives, but not before `floor`. */
static size_t with_directives(const char *text, size_t marker, size_t floor) {
    for (size_t at = marker; at-- > floor;) {
        if (!starts_line(text, at) || text[at] == '\n' || text[at] == '\r')
            continue;
        if (text[at] != '%')
            break;
        marker = at;
    }
    return marker;
}

static size_t document_from(const char *text, size_t from, size_t end) {
    for (size_t at = from; at < end; at++)
        if (is_marker(text, at))
            return with_directives(text, at, from);
    return end;
}

static size_t document_around(const char *text, size_t at, size_t floor) {
    while (at > floor && !is_marker(text, at))
        at--;
    return with_directives(text, at, floor);
}

/* libfyaml takes some of these bytes for the end of its input, and accepts what came before. */
static size_t first_bad_byte(const char *text, size_t from, size_t end) {
    end = from + br__utf8_valid_prefix(text + from, end - from);
    for (size_t at = from; at < end; at++)
        if ((unsigned char)text[at] < ' ' && text[at] != '\n' && text[at] != '\r' &&
            text[at] != '\t')
            return at;
    return end;
}

static void refuse_byte(struct br_reading *reading, size_t offset) {
    reading->findings.records++;
    if (reading->origin[offset] & 0x80)
        br__reading_bad_byte(reading, offset);
    else
        br__reading_problem(reading, offset, BR_SYNTAX, NULL,
                            "control character U+%04X is not allowed in YAML",
                            (unsigned)reading->origin[offset]);
}

/* Past the limit on aliases, which is for the whole file, every later document would fail too. */
static bool may_go_on(const struct br_yaml_graph *graph) {
    return graph->alias_weight <= br__reading_document_limit(graph->reading);
}

static struct br_error *read_documents(struct pass *pass, size_t start, size_t end) {
    struct br_reading *reading = pass->graph.reading;
    while (start < end && may_go_on(&pass->graph)) {
        bool broken = false;
        struct br_error *err = parse(pass, start, end, &broken);
        if (err || !broken)
            return err;
        reading->findings.records += !pass->is_counted;
        start =
            document_from(reading->origin, BR_MAX(pass->graph.reached, pass->document + 1), end);
    }
    return NULL;
}

struct br_error *br__yaml_read(struct br_reading *reading) {
    struct br_error *err = br__reading_hold_whole(reading, GRAPH_COST);
    const char *text = reading->origin;
    size_t length = reading->window.length;
    struct pass pass = {.graph.reading = reading};
    for (size_t start = 0; !err && start < length && may_go_on(&pass.graph);) {
        size_t bad = first_bad_byte(text, start, length);
        err = read_documents(&pass, start, bad < length ? document_around(text, bad, start) : bad);
        if (!err && bad < length)
            refuse_byte(reading, bad);
        start = document_from(text, bad, length);
    }
    br__yaml_graph_release(&pass.graph);
    return err;
}
