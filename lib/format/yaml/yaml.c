/*
 * The YAML reader. "---" and "..." at the start of a line are markers wherever they stand, so a
 * file can be cut into documents unparsed. A fault then stays in its own document, and the workers
 * can share a large file.
 */
#include <stdlib.h>

#include "base/utf8.h"
#include "format/format.h"
#include "format/records.h"
#include "format/yaml/yaml.h"

#define LEAST_PART (128 * BR_KIB)
/* What a part's aliases, or one of its lines, may expand to outside the memory budget. */
#define PART_ROOM (8 * BR_MIB)
enum {
    GRAPH_COST = 16, /* text, graph and names together, in sizes of the text */
    MOST_PARTS = 64,
};

static bool is_marker(const char *line, char sign) {
    return line[0] == sign && line[1] == sign && line[2] == sign && strchr(" \t\r\n", line[3]);
}

static bool is_comment_or_blank(const char *line) {
    return strchr("#\r\n", line[strspn(line, " \t")]);
}

/* Whether a line may stand above a document without starting it. */
static bool is_prologue(const char *line) {
    return *line == '%' || is_marker(line, '.') || is_comment_or_blank(line);
}

static const char *separator(const char *document, bool is_first) {
    const char *line = document;
    while (*line && is_comment_or_blank(line)) {
        line += strcspn(line, "\r\n");
        line += strspn(line, "\r\n");
    }
    if (*line == '%') /* directives may only follow the end of a document */
        return is_first ? "" : "...\n";
    return is_marker(line, '-') ? "" : "---\n";
}

static const char *skip_comments(const char *at, const char *end) {
    at += strspn(at, " \t\r\n");
    while (at < end && *at == '#') {
        at += strcspn(at, "\r\n");
        at += strspn(at, " \t\r\n");
    }
    return at;
}

static bool is_tag_of_text(const char *at) {
    static const char *const others[] = {"!!null", "!!bool", "!!int", "!!float"};
    for (size_t i = 0; *at == '!' && i < BR_COUNT(others); i++)
        if (strncmp(at, others[i], strlen(others[i])) == 0)
            return false;
    return *at == '!';
}

const char *br__yaml_root_block(const char *document, size_t length) {
    const char *end = document + length, *at = skip_comments(document, end);
    if (at < end && is_marker(at, '-'))
        at = skip_comments(at + strlen("---"), end);
    bool has_anchor = false, has_tag = false;
    while (at < end) {
        if (*at == '&' && !has_anchor)
            has_anchor = true;
        else if (is_tag_of_text(at) && !has_tag)
            has_tag = true;
        else
            return *at == '|' || *at == '>' ? at : NULL;
        at = skip_comments(at + strcspn(at, " \t\r\n"), end);
    }
    return NULL;
}

/* Of the first document in the window, with all that stands above it. */
static size_t document_length(const struct br_window *window) {
    bool has_started = false, has_ended = false;
    size_t at = 0;
    while (at < window->length && !has_ended) {
        const char *line = window->text + at;
        if (has_started && is_marker(line, '-'))
            break;
        has_ended = has_started && is_marker(line, '.');
        has_started = has_started || !is_prologue(line);
        at += br__records_line_after(line, window->length - at);
    }
    return at;
}

static struct br_error *read_document(struct br_yaml_graph *graph, size_t length, bool is_part) {
    struct br_reading *reading = graph->reading;
    uint64_t problems_before = reading->findings.problem_count;
    size_t lookahead;
    struct br_error *err = NULL;
    if (br__yaml_screen(reading, length, &lookahead)) {
        if (is_part && lookahead > PART_ROOM) {
            graph->alias_room = -1; /* so that the part is read again */
            return NULL;
        }
        size_t file = (size_t)reading->window.offset + reading->window.length;
        err = br__loan_raise(&reading->loan, file * GRAPH_COST + lookahead, reading->worker);
        if (err || (err = br__yaml_parse(graph, length)))
            return err;
    }
    bool is_good = reading->findings.problem_count == problems_before;
    if (is_good && !graph->storage.length)
        return NULL;
    if (is_good && reading->visitor) {
        if ((err = br__yaml_tree_build(graph)))
            return err;
        const struct br_value *root = reading->scratch->tree.values;
        /* A "---" at the end of a file starts an empty document, which nobody means as a record. */
        if (reading->cutter && root->type == BR_NULL)
            return NULL;
        if (br__reading_wants_values(reading))
            reading->visitor->visit(reading->visitor, reading, root);
    }
    br__reading_end_record(reading, length);
    return NULL;
}

/*
 * Reads the documents before stream offset `stop`. The room for aliases is the whole file's, so
 * once it is used up every later document would fail too.
 */
static struct br_error *read_documents(struct br_reading *reading, uint64_t stop, int64_t *room,
                                       bool is_part) {
    struct br_yaml_graph graph = {.reading = reading, .alias_room = *room};
    struct br_error *err = NULL;
    while (!err && reading->window.offset < stop && graph.alias_room >= 0) {
        size_t length = document_length(&reading->window);
        err = read_document(&graph, length, is_part);
        br__reading_advance(reading, length);
    }
    *room = graph.alias_room;
    br__yaml_graph_release(&graph);
    return err;
}

/* Some documents in a row, which any worker may read. */
struct part {
    struct br_reading start, end;
    uint64_t stop;
    int64_t room;
    struct br_error *error;
};

static void read_part(size_t index, struct br_worker *worker, void *user) {
    struct part *part = (struct part *)user + index;
    part->end = part->start;
    part->end.worker = worker;
    part->end.scratch = br__scratch_of(worker);
    part->end.loan = (struct br_loan){0};
    part->error = part->end.scratch ? read_documents(&part->end, part->stop, &part->room, true)
                                    : br_error_no_memory();
    if (part->end.scratch)
        br__tree_release(&part->end.scratch->tree);
}

static size_t cut_parts(struct br_reading rest, size_t least, struct part *parts) {
    size_t count = 0, size = BR_MAX(rest.window.length / MOST_PARTS + 1, least);
    for (; rest.window.length; count++) {
        parts[count] = (struct part){.start = rest, .room = PART_ROOM};
        while (rest.window.length && rest.window.offset - parts[count].start.window.offset < size)
            br__reading_advance(&rest, document_length(&rest.window));
        parts[count].stop = rest.window.offset;
    }
    return count;
}

/* A part whose aliases did not fit its own room, or that of the file, is read again here. */
static struct br_error *join_part(struct br_reading *reading, struct part *part, int64_t *room) {
    int64_t used = (int64_t)PART_ROOM - part->room;
    if (part->room < 0 || used > *room)
        return read_documents(reading, part->stop, room, false);
    *room -= used;
    br__findings_join(&reading->findings, &part->end.findings, 0);
    br__reading_advance(reading, (size_t)(part->stop - reading->window.offset));
    return br_error_ref(part->error);
}

static struct br_error *read_file(struct br_reading *reading, int64_t *room) {
    const struct br_window *window = &reading->window;
    size_t least = reading->chunk_size ? reading->chunk_size : LEAST_PART;
    if (window->length < 2 * least || br_worker_team_size(reading->worker) == 1 ||
        reading->cutter || document_length(window) > window->length - least)
        return read_documents(reading, window->offset + window->length, room, false);

    struct part *parts = malloc(MOST_PARTS * sizeof *parts);
    if (!parts)
        return br_error_no_memory();
    size_t count = cut_parts(*reading, least, parts);
    br_worker_share(reading->worker, count, read_part, parts);
    struct br_error *err = NULL;
    for (struct part *part = parts; part < parts + count; part++) {
        if (!err && *room >= 0)
            err = join_part(reading, part, room);
        br__findings_release(&part->end.findings);
        br_error_free(part->error);
    }
    free(parts);
    return err;
}

/* Files that were joined leave their byte order marks at the starts of lines. */
static void remove_marks(struct br_window *window) {
    const size_t size = strlen(BR_UTF8_BOM);
    char *text = br__window_edit(window), *end = text + window->length;
    char *out = memmem(text, window->length, BR_UTF8_BOM, size);
    if (!out)
        return;
    for (const char *at = out; at < end;) {
        bool starts_line = out == text || out[-1] == '\n' || out[-1] == '\r';
        if (starts_line && br__utf8_bom_length(at, (size_t)(end - at)))
            at += size;
        else
            *out++ = *at++;
    }
    br__window_shorten(window, (size_t)(out - text));
}

static struct br_error *read_yaml(struct br_reading *reading) {
    const struct br_visitor *visitor = reading->visitor;
    int64_t room = (int64_t)br__reading_document_limit(reading);
    struct br_error *err = br__reading_hold_whole(reading, GRAPH_COST);
    if (err)
        return err;
    remove_marks(&reading->window);
    if ((err = read_file(reading, &room)) || !visitor)
        return err;
    if (reading->cutter)
        return room >= 0 ? NULL
                         : br_error_new(BR_TOO_LARGE,
                                        "its aliases are over the limit, so the rest is not read");
    /* A file with no document must not pass a schema unchecked. It stands for null. */
    static const struct br_value nothing = {.span = 1};
    if (!reading->findings.records) {
        reading->position = BR_POSITION_START;
        visitor->visit(visitor, reading, &nothing);
    }
    return NULL;
}

static void parse_record(const struct br_frame *frame, struct br_reading *reading, size_t length) {
    (void)frame;
    reading->window = (struct br_window){.text = reading->origin, .length = length, .ended = true};
    int64_t room = (int64_t)br__reading_document_limit(reading);
    br__findings_add(&reading->findings, read_documents(reading, length, &room, false));
}

const struct br_format br__yaml_format = {
    .name = "yaml",
    .extensions = {".yaml", ".yml"},
    .media_types = {"application/yaml", "/yaml", "/x-yaml", "+yaml"},
    .read = read_yaml,
    .is_utf8 = true,
    .has_records = true,
    .has_values = true,
    .is_document = true,
    .cut = read_yaml,
    .parse = parse_record,
    .layout = BR_LAYOUT_DOCUMENTS,
    .separator = separator,
};
