#include "support/cli.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/path.h"
#include "format/json/json.h"
#include "support/content.h"

enum { NOBODY = 65534 };

static void redirect(int fd, const char *path, int flags) {
    int opened = open(path, flags, 0666);
    if (opened < 0 || dup2(opened, fd) < 0)
        _exit(126);
    close(opened);
}

BR_PRINTF(1, 0) static struct run start(const char *format, va_list arguments) {
    static unsigned runs;
    struct br_buf command = {0};
    char *folder = br__path_folder(getenv("BATCHRUN"));
    br__buf_printf(&command, "PATH='%s':$PATH; ", folder);
    free(folder);
    br__buf_vprintf(&command, format, arguments);
    /* Outside the test's folder, which may be a source. */
    struct run run = {.capture = text_of("%s/%d-%u", test_root(), getpid(), runs++)};
    char *out = text_of("%s.out", run.capture), *err = text_of("%s.err", run.capture);
    const char *script = br__buf_text(&command);
    run.pid = fork();
    /* The child must not allocate, as even a check that passes does. A server may hold the lock. */
    if (!run.pid) {
        redirect(STDIN_FILENO, "/dev/null", O_RDONLY);
        redirect(STDOUT_FILENO, out, O_WRONLY | O_CREAT);
        redirect(STDERR_FILENO, err, O_WRONLY | O_CREAT);
        closefrom(3);
        execlp("bash", "bash", "-c", script, NULL);
        _exit(127);
    }
    ck_assert_int_gt(run.pid, 0);
    br__buf_release(&command);
    return run;
}

static struct run last_start;

struct run sh_start(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    last_start = start(format, arguments);
    va_end(arguments);
    return last_start;
}

char *describe_last_start(void) {
    return sh("{ tail -c 300 '%s.err'; ps -eLo pgid,stat,wchan:24,comm | awk '$1 == %d'; } | "
              "tr -s ' \\n' ' ' | head -c 1500",
              last_start.capture ? last_start.capture : "", getpgrp())
        .out;
}

static char *take_capture(const struct run *run, const char *stream) {
    char *path = text_of("%s.%s", run->capture, stream);
    char *text = file_exists(path) ? read_file(path, NULL) : test_alloc(1);
    remove(path);
    return text;
}

struct run sh_wait(struct run run) {
    int status;
    struct rusage usage;
    ck_assert_int_eq(wait4(run.pid, &status, 0, &usage), run.pid);
    run.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    run.peak_kib = usage.ru_maxrss;
    run.out = take_capture(&run, "out");
    run.err = take_capture(&run, "err");
    ck_assert_msg(!strstr(run.err, "Sanitizer") && !strstr(run.err, "runtime error:"), "%.3500s",
                  run.err);
    return run;
}

struct run sh(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    struct run run = start(format, arguments);
    va_end(arguments);
    return sh_wait(run);
}

void give_up_root(void) {
    if (geteuid() != 0)
        return;
    /* The build folder may be out of that user's reach. */
    char *copy = text_of("%s/%d-bin/batchrun", test_root(), getpid());
    assert_status(sh("install -D \"$BATCHRUN\" '%s'", copy), 0);
    setenv("BATCHRUN", copy, 1);
    ck_assert(setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
    prctl(PR_SET_DUMPABLE, 1); /* or LeakSanitizer cannot look at this process */
}

void sleep_ms(unsigned ms) {
    usleep(ms * 1000);
}

const struct br_value *parse_json(const char *text) {
    size_t length = strlen(text);
    char *padded = memcpy(test_alloc(length + BR_PADDING), text, length);
    struct br_json_scan scan;
    struct br_tree tree = {0};
    br__json_parse(&scan, padded, padded + length, &tree);
    ck_assert_msg(!scan.fault, "not JSON from: %.200s", scan.at);
    struct br_value *values = test_alloc(tree.count * sizeof *values);
    for (size_t i = 0; i < tree.count; i++) {
        values[i] = tree.values[i];
        if (values[i].type == BR_STRING)
            values[i].text = test_copy(values[i].text, values[i].length);
    }
    br__tree_release(&tree);
    return values;
}

const struct br_value *load_json(const char *path) {
    return parse_json(read_file(path, NULL));
}

static long number_in(const struct br_value *object, const char *name) {
    return strtol(br__value_member(object, name)->text, NULL, 10);
}

const struct br_value *report(void) {
    const struct br_value *root = load_json("batchrun-report.json");
    const struct br_value *summary = br__value_member(root, "summary");
    ck_assert_int_eq(number_in(summary, "total"),
                     number_in(summary, "good") + number_in(summary, "failed"));
    for (int failed = 0; failed < 2; failed++) {
        const char *name = failed ? "failed" : "good";
        const struct br_value *list = br__value_member(root, name);
        ck_assert_int_eq(list->length, number_in(summary, name));
        long previous = -1;
        BR_EACH_ELEMENT (entry, list) {
            if (number_in(entry, "index") <= previous ||
                (br__value_member(entry, "error") != NULL) != failed)
                ck_abort_msg("out of place in \"%s\": %s", name, json_of(entry));
            previous = number_in(entry, "index");
        }
    }
    return root;
}

static void add_field(struct br_buf *out, const struct br_value *value, const char *path) {
    if (!value || !*path) {
        br__buf_printf(out, " %s",
                       !value                     ? "-"
                       : value->type == BR_STRING ? value->text
                                                  : json_of(value));
        return;
    }
    size_t length = strcspn(path, ".");
    const char *rest = path + length + (path[length] == '.');
    if (value->type != BR_ARRAY) {
        char name[64];
        snprintf(name, sizeof name, "%.*s", (int)length, path);
        add_field(out, br__value_member(value, name), rest);
        return;
    }
    long index = 0, wanted = strtol(path, NULL, 10);
    BR_EACH_ELEMENT (element, value)
        if (*path == '*' || index++ == wanted)
            add_field(out, element, rest);
    if (*path != '*' && wanted >= index)
        add_field(out, NULL, rest);
}

char *field(const struct br_value *value, const char *path) {
    struct br_buf out = {0};
    add_field(&out, value, path);
    char *text = out.length ? test_copy(out.data + 1, out.length - 1) : test_alloc(1);
    br__buf_release(&out);
    return text;
}
