/*
 * The YAML reader. libfyaml stops for good at its first fault, but a line that starts with "---"
 * starts a document wherever it stands, so a new parser takes over from the next such line.
 */
#include <errno.h>
#include <libfyaml.h>

#include "data/format.h"
#include "data/yaml.h"

enum { GRAPH_COST = 16 }; /* text, graph and names together, in sizes of the text */

struct pass {
    struct br_yaml_graph graph;
    size_t document;          /* where the one at hand starts */
    uint64_t problems_before; /* it */
    size_t taken;             /* where the last record ends */
    bool has_started;         /* the document at hand */
    bool is_lenient;          /* about the indentation inside brackets */
    bool starts_over;         /* the document at hand is to be parsed again */
};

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

/* Adds the parser's fault, and moves `reached` to it. */
static void explain(struct br_yaml_graph *graph, const struct fy_diag_error *fault) {
    const struct fy_mark *mark = fault && fault->fyt ? fy_token_start_mark(fault->fyt) : NULL;
    if (mark)
        graph->reached = BR_MIN(graph->base + mark->input_pos, graph->reading->window.length);
    /* Text that was copied from a web page has these, and nobody can see them. */
    const char *at = graph->reading->origin + graph->reached;
    bool has_no_break = memmem(at, strcspn(at, "\r\n"), "\xc2\xa0", 2);
    br__reading_problem(graph->reading, graph->reached, BR_SYNTAX, NULL, "%s%s",
                        fault ? plain_words(fault->msg) : "what follows is not valid YAML",
                        has_no_break ? "; this line has a no-break space (U+00A0), which is text"
                                     : "");
}

/*
 * A closing bracket right under its key breaks the specification, yet people write it all the time
 * and other readers take it. libfyaml can only allow all such indentation or none, so it is allowed
 * from the first document that has this fault before any other.
 */
static void take_fault(struct pass *pass, struct fy_diag *diag) {
    void *cursor = NULL;
    const struct fy_diag_error *fault = fy_diag_errors_iterate(diag, &cursor);
    struct br_findings *findings = &pass->graph.reading->findings;
    if (fault && strstr(fault->msg, " end in flow mode") && !pass->is_lenient &&
        pass->has_started && findings->problem_count == pass->problems_before) {
        pass->is_lenient = pass->starts_over = true;

        return;
    }

    explain(&pass->graph, fault);
}

static void start_document(struct pass *pass, struct fy_event *event) {
    struct br_findings *findings = &pass->graph.reading->findings;
    const struct fy_mark *mark = event->document_start.implicit ? NULL : fy_event_start_mark(event);
    if (mark)
        pass->graph.reached = pass->graph.base + mark->input_pos;
    pass->document = pass->graph.reached;
    pass->problems_before = findings->problem_count;
    pass->has_started = true;
    br__yaml_graph_start(&pass->graph);
}

static size_t document_from(const char *text, size_t from, size_t end);

static size_t document_after(const struct pass *pass, size_t end) {
    return document_from(pass->graph.reading->origin,
                         BR_MAX(pass->graph.reached, pass->document + 1), end);
}

static void end_record(struct pass *pass, size_t end) {
    struct br_reading *reading = pass->graph.reading;
    size_t start = BR_MIN(pass->taken, end);
    br__reading_end_record(reading, reading->origin + start, end - start);
    pass->taken = end;
}

static struct br_error *end_document(struct pass *pass, struct fy_event *event) {
    struct br_reading *reading = pass->graph.reading;
    const struct fy_mark *mark = event->document_end.implicit ? NULL : fy_event_end_mark(event);
    if (mark)
        pass->graph.reached = pass->graph.base + mark->input_pos;
    pass->has_started = false;
    bool is_wanted = reading->visitor && reading->findings.problem_count == pass->problems_before;
    struct br_error *err = is_wanted ? br__yaml_tree_build(&pass->graph) : NULL;
    if (err)
        return err;
    if (is_wanted)
        reading->visitor->visit(reading->visitor, reading, reading->scratch->tree.values);
    end_record(pass, mark ? pass->graph.reached : document_after(pass, reading->window.length));
    return NULL;
}

/* Sets *broken if it stops at a fault, which is at `reached`. */
static struct br_error *take_events(struct pass *pass, struct fy_parser *parser,
                                    struct fy_diag *diag, bool *broken) {
    struct br_error *err = NULL;
    for (bool ended = false; !err && !ended && !*broken;) {
        errno = 0;
        struct fy_event *event = fy_parser_parse(parser);
        if (!event && errno == ENOMEM)
            return br_error_no_memory();
        if (!event) {
            *broken = true;
            take_fault(pass, diag);
            break;
        }
        if (event->type == FYET_STREAM_END)
            ended = true;
        else if (event->type == FYET_DOCUMENT_START)
            start_document(pass, event);
        else if (event->type == FYET_DOCUMENT_END)
            err = end_document(pass, event);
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
    struct fy_parser *parser = fy_parser_create(
        &(struct fy_parse_cfg){.flags = FYPCF_QUIET | FYPCF_DEFAULT_VERSION_1_2 | FYPCF_JSON_NONE |
                                        (pass->is_lenient ? FYPCF_SLOPPY_FLOW_INDENTATION : 0),
                               .diag = diag});
    struct br_error *err = br_error_no_memory();
    pass->graph.base = pass->graph.reached = pass->document = start;
    pass->has_started = pass->starts_over = false;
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
        start = pass->starts_over ? with_directives(reading->origin, pass->document, start)
                                  : document_after(pass, end);
        if (!pass->starts_over)
            end_record(pass, start);
    }
    return NULL;
}

static struct br_error *end_file(const struct pass *pass) {
    struct br_reading *reading = pass->graph.reading;
    const struct br_visitor *visitor = reading->visitor;
    if (visitor && visitor->end_record)
        return may_go_on(&pass->graph)
                   ? NULL
                   : br_error_new(BR_TOO_LARGE,
                                  "its aliases are over the limit, so the rest is not read");
    /* A file with no document must not pass a schema unchecked. It stands for null. */
    static const struct br_value nothing = {.span = 1};
    if (visitor && !reading->findings.records && !reading->findings.problem_count)
        visitor->visit(visitor, reading, &nothing);
    return NULL;
}

struct br_error *br__yaml_read(struct br_reading *reading) {
    struct br_error *err = br__reading_hold_whole(reading, GRAPH_COST);
    const char *text = reading->origin;
    size_t length = reading->window.length;
    struct pass pass = {.graph.reading = reading};
    for (size_t start = 0; !err && start < length && may_go_on(&pass.graph);) {
        struct br_yaml_stretch stretch = br__yaml_stretch_find(reading, start);
        size_t bad = stretch.end, end = bad < length ? document_around(text, bad, start) : length;
        err = br__loan_raise(&reading->loan, length * GRAPH_COST + stretch.lookahead,
                             reading->worker);
        if (!err)
            err = read_documents(&pass, start, end);
        start = document_from(text, bad + 1, length);
        if (!err && bad < length) {
            br__yaml_stretch_refuse(reading, &stretch);
            end_record(&pass, start);
        }
    }
    if (!err)
        err = end_file(&pass);
    br__yaml_graph_release(&pass.graph);
    return err;
}
