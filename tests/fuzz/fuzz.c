#include "fuzz/fuzz.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/vector.h"
#include "format/json/json_write.h"

void fuzz_fail(const char *what, const char *file, int line) {
    fprintf(stderr, "%s:%d: not true: %s\n", file, line, what);
    abort();
}

unsigned take_byte(struct bytes *input) {
    if (!input->length)
        return 0;
    input->length--;
    return (unsigned char)*input->text++;
}

struct bytes take_until(struct bytes *input, char separator) {
    const char *end = memchr(input->text, separator, input->length);
    struct bytes part = {input->text, end ? (size_t)(end - input->text) : input->length};
    input->text += part.length;
    input->length -= part.length;
    take_byte(input);
    return part;
}

char *take_text(struct bytes *input) {
    struct bytes part = take_until(input, '\f');
    return strndup(part.text, part.length);
}

void put_file(const char *path, struct bytes content) {
    unlink(path); /* some file systems flush a file that is cut and written again */
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0666);
    require(fd >= 0 && br__fs_write(fd, content.text, content.length) == 0 && close(fd) == 0);
}

struct bytes get_file(const char *path, struct br_buf *out) {
    struct br_file file;
    require(!br__file_open(&file, path, NULL));
    struct br_window window = br__window_over(&file.stream, out);
    require(!br__window_fill(&window, file.stamp.size + 1));
    br__file_close(&file);
    return (struct bytes){window.text, window.length};
}

void open_reading(struct memory_reading *memory, struct bytes content, const struct way *way) {
    br__file_open_memory(&memory->file, content.text, content.length);
    memory->scratch = (struct br_scratch){0};
    memory->reading = (struct br_reading){
        .options = &way->options,
        .visitor = way->visitor,
        .scratch = &memory->scratch,
        .window = br__window_over(&memory->file.stream, &memory->scratch.window)};
    memory->reading.window.block = way->block ? way->block : 8 * BR_KIB;
}

static void describe(struct br_buf *out, const struct br_findings *findings) {
    br__buf_printf(out, "%" PRIu64 " records, %" PRIu64 " problems, header %" PRIu64 ", by %d\n",
                   findings->records, findings->problem_count, findings->header_line,
                   findings->delimiter);
    for (size_t i = 0; i < BR_MIN(findings->problem_count, BR_KEPT_PROBLEMS); i++) {
        const struct br_error *problem = findings->problems[i];
        br__buf_printf(out, "%" PRIu64 ":%" PRIu64 ": %s\n", problem->line, problem->column,
                       problem->message);
    }
}

uint64_t close_reading(struct memory_reading *memory, struct br_buf *out) {
    struct br_findings *findings = &memory->reading.findings;
    uint64_t count = findings->problem_count;
    if (out)
        describe(out, findings);
    br__findings_release(findings);
    br__scratch_release(&memory->scratch);
    return count;
}

uint64_t read_content(struct bytes content, const struct way *way, struct br_buf *out) {
    struct memory_reading memory;
    open_reading(&memory, content, way);
    br__format_read(br__format_named(way->format), &memory.reading);
    return close_reading(&memory, out);
}

void require_well_formed(struct bytes content, const char *format) {
    struct br_buf findings = {0};
    if (read_content(content, &(struct way){.format = format}, &findings)) {
        fprintf(stderr, "%.*s\n%s", (int)content.length, content.text, br__buf_text(&findings));
        fuzz_fail("the output is well-formed", __FILE__, __LINE__);
    }
    br__buf_release(&findings);
}

static void require_sound_tree(const struct br_value *value) {
    size_t children = 0, nodes = 1;
    BR_EACH_ELEMENT (child, value) {
        require(child->span > 0);
        require(value->type != BR_OBJECT || children % 2 || child->type == BR_STRING);
        require_sound_tree(child);
        children++;
        nodes += child->span;
    }
    require(nodes == value->span);
    require(children == (value->type == BR_OBJECT  ? 2 * value->length
                         : value->type == BR_ARRAY ? value->length
                                                   : 0));
}

static void record(const struct br_visitor *visitor, struct br_reading *reading,
                   const struct br_value *root) {
    (void)reading;
    struct br_buf *values = BR_CONTAINER(visitor, struct recorder, visitor)->values;
    size_t start = values->length;
    require_sound_tree(root);
    if (br__json_write(values, root))
        require_well_formed((struct bytes){values->data + start, values->length - start}, "json");
    br__buf_add_char(values, '\n');
}

struct recorder recorder_into(struct br_buf *values) {
    return (struct recorder){.visitor = {.visit = record}, .values = values};
}

void require_same(struct br_buf *a, struct br_buf *b) {
    if (a->length != b->length || memcmp(br__buf_text(a), br__buf_text(b), a->length) != 0) {
        fprintf(stderr, "one way:\n%s\nthe other:\n%s\n", br__buf_text(a), br__buf_text(b));
        fuzz_fail("both ways agree", __FILE__, __LINE__);
    }
    br__buf_release(a);
    br__buf_release(b);
}

static void record_content(struct bytes content, struct way way, struct br_buf *out) {
    struct recorder recorder = recorder_into(out);
    if (way.visitor) {
        recorder.visitor.columns = way.visitor->columns;
        recorder.visitor.column_count = way.visitor->column_count;
        way.visitor = &recorder.visitor;
    }
    read_content(content, &way, out);
}

void require_same_at_any_block(struct bytes content, struct way way) {
    struct br_buf small = {0}, usual = {0};
    /* Every other input also sets the narrow forms against the wide ones. */
    bool is_wide = br__vectors_are_wide;
    br__vectors_are_wide &= content.length % 2;
    record_content(content, way, &small);
    br__vectors_are_wide = is_wide;
    way.block = 0;
    record_content(content, way, &usual);
    require_same(&small, &usual);
}
