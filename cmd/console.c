#include "console.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "progress.h"

#define BOLD "\033[1m"
#define RED "\033[31m"
#define GREEN "\033[32m"
#define PLAIN "\033[0m"

static const char *const stop_reasons[] = {
    [BR_STOPPED_BY_FAILURES] = "stopped at the failure limit",
    [BR_STOPPED_BY_WINNER] = "stopped once it was decided",
    [BR_STOPPED_BY_SOURCE] = "some input is missing",
    [BR_STOPPED_BY_DEADLINE] = "stopped by the deadline",
    [BR_STOPPED_BY_SIGNAL] = "stopped by a signal",
    [BR_STOPPED_BY_ERROR] = "stopped by an error",
};

void console_init(struct console *console, const struct settings *settings) {
    const char *term = getenv("TERM"), *no_colour = getenv("NO_COLOR");
    bool terminal = isatty(STDERR_FILENO) && !(term && strcmp(term, "dumb") == 0);
    *console = (struct console){
        .settings = settings,
        .colour = terminal && !(no_colour && *no_colour),
        .has_progress = terminal && !settings->no_progress && !settings->quiet,
        .next_line_ms = settings->progress_ms,
    };
}

static const char *paint(const struct console *console, const char *style) {
    return console->colour ? style : "";
}

static void print_safely(FILE *out, const char *text) {
    char *printable = text ? br_text_printable(text) : NULL;
    fputs(printable ? printable : "(out of memory)", out);
    free(printable);
}

static void print_chain(FILE *out, const struct br_error *error) {
    char *text = br_error_text(error);
    print_safely(out, text);
    free(text);
}

static void print_problem(const struct console *console, FILE *out, const char *item,
                          const struct br_error *problem) {
    fputs(paint(console, BOLD), out);
    print_safely(out, item);
    if (problem->member) {
        fputc('/', out);
        print_safely(out, problem->member);
    }
    if (problem->line)
        fprintf(out, ":%" PRIu64, problem->line);
    if (problem->line && problem->column)
        fprintf(out, ":%" PRIu64, problem->column);
    fprintf(out, ":%s ", paint(console, PLAIN));
    if (problem->pointer && *problem->pointer) {
        print_safely(out, problem->pointer);
        fputs(": ", out);
    }
    print_chain(out, problem);
}

static char *describe(const struct console *console, const struct br_outcome *outcome) {
    char *lines = NULL;
    size_t length;
    FILE *out = open_memstream(&lines, &length);
    if (!out)
        return NULL;
    print_problem(console, out, outcome->item, outcome->error);
    if (outcome->problem_count > 1)
        fprintf(out, " (and %" PRIu64 " more)", outcome->problem_count - 1);
    fputc('\n', out);
    fclose(out);
    return lines;
}

void console_add_failure(struct console *console, const struct br_outcome *outcome) {
    size_t room = SHOWN_FAILURES - console->shown, place = console->waiting_count;
    while (place && console->waiting[place - 1].index > outcome->index)
        place--;
    /* An item that the run cut short has no fault to show. */
    if (place >= room || outcome->error->code == BR_CANCELLED)
        return;
    char *lines = describe(console, outcome);
    if (!lines)
        return;
    if (console->waiting_count == room)
        free(console->waiting[--console->waiting_count].lines);
    struct waiting_failure *slot = &console->waiting[place];
    memmove(slot + 1, slot, (console->waiting_count++ - place) * sizeof *slot);
    *slot = (struct waiting_failure){outcome->index, lines};
}

void console_clear(struct console *console) {
    if (console->bar_is_up)
        fputs("\r\033[K", stderr);
    console->bar_is_up = false;
    fflush(stderr);
}

static void show_failures(struct console *console) {
    for (size_t i = 0; i < console->waiting_count; i++) {
        console_clear(console);
        fputs(console->waiting[i].lines, stderr);
        free(console->waiting[i].lines);
    }
    console->shown += console->waiting_count;
    console->waiting_count = 0;
}

static void print_progress_if_due(struct console *console, struct br_job *job) {
    uint64_t period = console->settings->progress_ms;
    uint64_t now = br_job_summary(job)->elapsed_ns / 1000000;
    if (now < console->next_line_ms)
        return;
    console->next_line_ms = now - now % period + period;
    console_clear(console);
    progress_print(job);
}

void console_tick(struct console *console, struct br_job *job) {
    show_failures(console);
    /* A run in the background must not draw over the prompt. */
    if (console->has_progress && tcgetpgrp(STDERR_FILENO) == getpgrp()) {
        progress_draw(job);
        console->bar_is_up = true;
    } else if (console->settings->progress_ms) {
        print_progress_if_due(console, job);
    }
    fflush(stderr);
}

static void print_formats(const struct br_summary *summary) {
    bool any = false;
    for (size_t i = 0; br_format_name(i); i++) {
        if (!summary->formats[i])
            continue;
        fprintf(stderr, "%s%" PRIu64 " %s", any ? ", " : " (", summary->formats[i],
                br_format_name(i));
        any = true;
    }
    if (any)
        fputc(')', stderr);
}

static void print_unchecked(const struct br_summary *summary) {
    fprintf(stderr, ", %" PRIu64 " only read (", summary->unchecked);
    uint64_t left = summary->unchecked;
    for (size_t i = 0; i < BR_SHOWN_EXTENSIONS && summary->unchecked_extensions[i].count; i++) {
        const struct br_extension_count *kind = &summary->unchecked_extensions[i];
        print_safely(stderr, *kind->extension ? kind->extension : "no extension");
        left -= kind->count;
        fprintf(stderr, " %" PRIu64 "%s", kind->count, left ? ", " : "");
    }
    fputs(left ? "...)" : ")", stderr);
}

static void print_reports(const struct br_strings *reports, const char *job_folder) {
    for (size_t i = 0; i < reports->count; i++) {
        const char *path = reports->items[i];
        bool is_printed = strcmp(path, "-") == 0;
        fputs(i ? ", " : "; report: ", stderr);
        if (job_folder && !is_printed && *path != '/') {
            print_safely(stderr, job_folder);
            fputc('/', stderr);
        }
        print_safely(stderr, is_printed ? "standard output" : path);
    }
}

static void release_notices(struct console *console, bool shows) {
    if (!console->held_notices)
        return;
    fclose(console->held_notices);
    console->held_notices = NULL;
    if (shows && console->held_text)
        fputs(console->held_text, stderr);
    free(console->held_text);
}

static void print_counts(const struct console *console, const struct br_summary *summary) {
    uint64_t checked = summary->good - summary->unchecked;
    fprintf(stderr, "%s%" PRIu64 " good%s", paint(console, checked ? GREEN : ""), checked,
            paint(console, PLAIN));
    if (summary->unchecked)
        print_unchecked(summary);
    fprintf(stderr, ", %s%" PRIu64 " failed%s", paint(console, summary->failed ? RED : ""),
            summary->failed, paint(console, PLAIN));
    if (summary->skipped)
        fprintf(stderr, ", %" PRIu64 " skipped", summary->skipped);
    if (summary->resumed)
        fprintf(stderr, ", %" PRIu64 " resumed", summary->resumed);
    if (summary->moved_files)
        fprintf(stderr, ", %" PRIu64 " %s moved", summary->moved_files,
                summary->moved_files == 1 ? "file" : "files");
}

static void print_message(FILE *to, const char *text) {
    fputs("batchrun: ", to);
    print_safely(to, text);
    fputc('\n', to);
    fflush(to);
}

void console_finish(struct console *console, const struct br_summary *summary) {
    console_clear(console);
    release_notices(console, true);
    show_failures(console);
    if (summary->codes[BR_UNCONFIRMED] && !console->settings->job.merge)
        print_message(stderr, "look for the unconfirmed items on the server; then name those that "
                              "are there with --stored FILE, or send them again with --resend");
    print_counts(console, summary);
    print_formats(summary);
    fprintf(stderr, " in %.2f s", (double)summary->elapsed_ns / 1e9);
    if (summary->stopped)
        fprintf(stderr, "; %s", stop_reasons[summary->stopped]);
    if (console->settings->job.dry_run)
        fputs("; dry run", stderr);
    if (summary->reported)
        print_reports(&summary->reports, console->settings->job_folder);
    fputc('\n', stderr);
    fflush(stderr);
}

void console_discard(struct console *console) {
    release_notices(console, false);
    console_clear(console);
    while (console->waiting_count)
        free(console->waiting[--console->waiting_count].lines);
}

void console_notice(struct console *console, const char *text) {
    if (console->settings->quiet && !console->held_notices)
        console->held_notices = open_memstream(&console->held_text, &console->held_length);
    console_clear(console);
    print_message(console->held_notices ? console->held_notices : stderr, text);
}

void console_error(struct console *console, const struct br_error *error) {
    char *text = br_error_text(error);
    console_clear(console);
    release_notices(console, true);
    print_message(stderr, text);
    free(text);
}
