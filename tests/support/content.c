#include "support/content.h"

#include <inttypes.h>

#include "base/text.h"

struct visit {
    uint64_t offset, order;
    char *json;
};

struct collector {
    struct br_visitor visitor;
    struct read_setup setup;
    const char *path;
    pthread_mutex_t mutex;
    struct br_buf visits;
    struct br_findings findings;
};

static void add_json(struct br_buf *out, const struct br_value *value) {
    if (value->type == BR_STRING) {
        br__text_add_json(out, value->text, value->length);
    } else if (value->type == BR_NUMBER) {
        br__buf_add(out, value->text, value->length);
    } else if (value->type == BR_NULL || value->type == BR_BOOLEAN) {
        br__buf_add_text(out, value->type == BR_NULL   ? "null"
                              : value->flags & BR_TRUE ? "true"
                                                       : "false");
    } else {
        bool object = value->type == BR_OBJECT;
        size_t nodes = 0;
        br__buf_add_char(out, object ? '{' : '[');
        BR_EACH_ELEMENT (child, value) {
            if (nodes++)
                br__buf_add_char(out, object && nodes % 2 == 0 ? ':' : ',');
            add_json(out, child);
        }
        br__buf_add_text(out, nodes != (object ? 2U : 1U) * value->length ? "<wrong length>"
                              : object                                    ? "}"
                                                                          : "]");
    }
}

char *json_of(const struct br_value *value) {
    struct br_buf out = {0};
    add_json(&out, value);
    char *json = test_copy(out.data, out.length);
    br__buf_release(&out);
    return json;
}

static void keep_value(const struct br_visitor *visitor, struct br_reading *reading,
                       const struct br_value *root) {
    struct collector *collector = BR_CONTAINER(visitor, struct collector, visitor);
    const struct br_window *window = &reading->window;
    pthread_mutex_lock(&collector->mutex);
    struct visit visit = {.offset = window->offset + (uint64_t)(reading->origin - window->text),
                          .order = collector->visits.length,
                          .json = json_of(root)};
    br__buf_add(&collector->visits, &visit, sizeof visit);
    pthread_mutex_unlock(&collector->mutex);
    const char *key = collector->setup.refused_key;
    const struct br_value *refused = key ? br__value_member(root, key) : NULL;
    if (refused)
        br__reading_problem(reading, refused->offset, BR_SCHEMA, NULL, "refused");
}

static struct br_error *read_on(struct br_worker *worker, void *user, void **value) {
    (void)value;
    struct collector *collector = user;
    const struct read_setup *setup = &collector->setup;
    struct br_scratch own = {0}, *scratch = worker ? br__scratch_of(worker) : &own;
    struct br_file file;
    struct br_error *err = br__file_open(&file, collector->path, worker);
    if (!err) {
        struct br_reading reading = {.options = &setup->options,
                                     .visitor =
                                         setup->values ? &collector->visitor : setup->visitor,
                                     .worker = worker,
                                     .scratch = scratch,
                                     .window = br__window_over(&file.stream, &scratch->window),
                                     .plain_file = &file,
                                     .chunk_size = setup->chunk_size};
        if (setup->block)
            reading.window.block = setup->block;
        br__format_read(br__format_named(setup->format), &reading);
        collector->findings = reading.findings;
    }
    br__file_close(&file);
    br__scratch_release(&own);
    return err;
}

static void read_on_workers(struct collector *collector) {
    struct br_runtime *runtime;
    struct br_workers *workers;
    assert_ok(br_runtime_new(NULL, &runtime));
    const struct br_workers_options options = {.threads = collector->setup.threads,
                                               .free_local = br__scratch_free};
    assert_ok(br_workers_new(runtime, &options, &workers));
    struct br_promise *done =
        br_workers_call(workers, &(struct br_call){.run = read_on, .user = collector});
    assert_ok(br_promise_wait(done));
    br_promise_release(done);
    br_workers_free(workers);
    ck_assert(br_runtime_free(runtime));
}

static int by_place(const void *a, const void *b) {
    const struct visit *x = a, *y = b;
    return x->offset != y->offset ? (x->offset > y->offset) - (x->offset < y->offset)
                                  : (x->order > y->order) - (x->order < y->order);
}

/* Fills `collector`, with the visits in file order. */
static void collect(struct collector *collector, const char *path, struct read_setup setup) {
    *collector = (struct collector){.visitor = {.visit = keep_value,
                                                .columns = setup.columns,
                                                .column_count = setup.column_count},
                                    .setup = setup,
                                    .path = path,
                                    .mutex = PTHREAD_MUTEX_INITIALIZER};
    if (setup.threads)
        read_on_workers(collector);
    else
        assert_ok(read_on(NULL, collector, NULL));
    if (collector->visits.length)
        qsort(collector->visits.data, collector->visits.length / sizeof(struct visit),
              sizeof(struct visit), by_place);
}

/*
 * A chunk that guessed its start wrong visits places where no record starts, and some records
 * twice. One thread knows the true places. Gives how many visits were dropped.
 */
static size_t drop_vain_visits(struct collector *split) {
    struct collector alone;
    struct read_setup setup = split->setup;
    setup.threads = 0;
    collect(&alone, split->path, setup);
    struct visit *visits = (void *)split->visits.data, *places = (void *)alone.visits.data;
    size_t count = split->visits.length / sizeof *visits, kept = 0;
    for (size_t i = 0, place = 0; i < count && place * sizeof *places < alone.visits.length;) {
        if (visits[i].offset < places[place].offset)
            i++;
        else if (visits[i].offset == places[place++].offset)
            visits[kept++] = visits[i++];
    }
    split->visits.length = kept * sizeof *visits;
    br__findings_release(&alone.findings);
    br__buf_release(&alone.visits);
    return count - kept;
}

struct read_result read_path(const char *path, struct read_setup setup) {
    struct collector collector;
    collect(&collector, path, setup);
    struct read_result result = {.findings = collector.findings};
    if (setup.threads > 1 && setup.values)
        result.vain_visits = drop_vain_visits(&collector);
    struct br_buf text = {0};
    for (size_t i = 0; i < BR_MIN(result.findings.problem_count, BR_KEPT_PROBLEMS); i++) {
        const struct br_error *problem = result.findings.problems[i];
        br__buf_printf(&text, "%" PRIu64 ":%" PRIu64 ": %s: %s\n", problem->line, problem->column,
                       br_code_name(problem->code), problem->message);
        result.findings.problems[i] = NULL;
    }
    result.problems = test_copy(text.data, text.length);
    br__findings_release(&collector.findings);

    struct visit *visits = (void *)collector.visits.data;
    size_t count = collector.visits.length / sizeof *visits;
    br__buf_clear(&text);
    for (size_t i = 0; i < count; i++)
        br__buf_printf(&text, "%s\n", visits[i].json);
    result.values = test_copy(text.data, text.length);
    br__buf_release(&text);
    br__buf_release(&collector.visits);
    return result;
}

struct read_result read_bytes(const void *bytes, size_t length, struct read_setup setup) {
    remove("content"); /* some file systems flush a file that is cut and written again */
    write_bytes("content", bytes, length);
    return read_path("content", setup);
}

struct read_result read_text(const char *text, struct read_setup setup) {
    return read_bytes(text, strlen(text), setup);
}

char *repeated(const char *piece, size_t count) {
    char *text = test_alloc(strlen(piece) * count + 1);
    for (char *end = text; count--;)
        end = stpcpy(end, piece);
    return text;
}

static char **split_at_tabs(char *line) {
    char **cells = test_alloc((strlen(line) + 2) * sizeof *cells);
    for (char **cell = cells; line;)
        *cell++ = strsep(&line, "\t");
    return cells;
}

const struct index_line *read_index(const char *path) {
    char *rest = read_file(path, NULL), **names = split_at_tabs(strsep(&rest, "\n"));
    const struct index_line *first = NULL, **end = &first;
    while (rest && *rest) {
        struct index_line *line = test_alloc(sizeof *line);
        *line = (struct index_line){.names = names, .cells = split_at_tabs(strsep(&rest, "\n"))};
        *end = line;
        end = &line->next;
    }
    return first;
}

const char *index_cell(const struct index_line *line, const char *name) {
    for (size_t i = 0; line->names[i] && line->cells[i]; i++)
        if (strcmp(line->names[i], name) == 0)
            return line->cells[i];
    ck_abort_msg("no column %s in the index", name);
    return "";
}
