/*
 * The command: options.c is the table of options, which parse.c, values.c and help.c work from.
 * job_file.c adds the settings of a job file, with variables.c and job_folder.c.
 * console.c and progress.c talk to the user, and signals.c stops the job. This file runs it and
 * picks the exit status.
 */
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "console.h"
#include "help.h"
#include "init.h"
#include "signals.h"

enum { ALL_GOOD, SOME_FAILED, NOTHING_RAN, UNFINISHED };
enum { FIRST_TICK_MS = 300, TICK_MS = 100 };

struct run {
    struct console console;
    struct signals signals;
    struct br_runtime *runtime;
    struct br_job *job;
    bool printing;
};

static void on_outcome(const struct br_outcome *outcome, void *user) {
    struct run *run = user;
    if (outcome->error)
        console_add_failure(&run->console, outcome);
    if (outcome->planned) {
        console_clear(&run->console);
        fputs(outcome->planned, stdout);
    }
}

static void on_notice(const char *text, void *user) {
    console_notice(&((struct run *)user)->console, text);
}

static void on_printing(bool printing, void *user) {
    struct run *run = user;
    run->printing = printing;
    console_clear(&run->console);
}

static void on_tick(void *user) {
    struct run *run = user;
    fflush(stdout);
    /* A write to a full pipe or a stopped terminal would block the loop. */
    struct pollfd errors = {.fd = STDERR_FILENO, .events = POLLOUT};
    if (!run->printing && poll(&errors, 1, 0) == 1)
        console_tick(&run->console, run->job);
}

/* A run that stops because its outcome is decided has done what was asked. */
static bool was_cut_short(const struct br_summary *summary) {
    return summary->stopped > BR_STOPPED_BY_WINNER;
}

static int status_of(const struct run *run, const struct br_error *err) {
    const struct br_summary *summary = br_job_summary(run->job);
    enum br_mode mode = run->console.settings->job.mode;
    if (err && err->code == BR_USAGE)
        return NOTHING_RAN;
    if (run->signals.first)
        return BY_SIGNAL + run->signals.first;
    if (err)
        return UNFINISHED;
    if (mode == BR_ANY && summary->good)
        return ALL_GOOD;
    if (mode == BR_RACE && summary->decision != BR_UNDECIDED && !was_cut_short(summary))
        return summary->decision == BR_DECIDED_GOOD ? ALL_GOOD : SOME_FAILED;
    if (was_cut_short(summary))
        return UNFINISHED;
    return summary->failed ? SOME_FAILED : ALL_GOOD;
}

static struct br_error *flush_output(void) {
    if (fflush(stdout) != 0 || ferror(stdout))
        return br_error_new(BR_WRITE, "cannot write to standard output");
    return NULL;
}

static struct br_error *wait_for_job(struct run *run) {
    struct br_timer *tick = br_timer_new(run->runtime, on_tick, run);
    if (tick)
        br_timer_start(tick, FIRST_TICK_MS, TICK_MS);
    struct br_promise *done = br_job_done(run->job);
    struct br_error *err = br_promise_wait(done);
    br_promise_release(done);
    br_timer_free(tick);
    return err ? err : flush_output();
}

/* Prints how the job ended, and returns the exit status. Takes `err`. */
static int finish(struct run *run, struct br_error *err) {
    enum br_stop stopped = br_job_summary(run->job)->stopped;
    /* The job may notice that the reader of its output is gone before the signal comes. */
    bool lost_reader = err && err->code == BR_WRITE && output_is_closed();
    if (!run->signals.first && (stopped == BR_STOPPED_BY_SIGNAL || lost_reader))
        run->signals.first = SIGPIPE;
    int status = status_of(run, err);
    signals_exit_on_stall(status, run->signals.first || stopped == BR_STOPPED_BY_DEADLINE);
    if (status == NOTHING_RAN || (status == ALL_GOOD && run->console.settings->quiet))
        console_discard(&run->console);
    else
        console_finish(&run->console, br_job_summary(run->job));
    if (err && run->signals.first != SIGPIPE)
        console_error(&run->console, err);
    br_error_free(err);
    return status;
}

static struct br_error *run_job(struct run *run, struct br_job_options options, int *status) {
    struct br_error *err = br_runtime_new(NULL, &run->runtime);
    if (err)
        return err;
    options.signal = run->signals.stop = br_signal_new(run->runtime);
    options.hurry = run->signals.hurry = br_signal_new(run->runtime);
    options.on_printing = on_printing;
    options.count_ahead = run->console.has_progress || run->console.settings->progress_ms;
    options.on_outcome = on_outcome;
    options.on_notice = on_notice;
    options.user = run;
    err = run->signals.stop && run->signals.hurry ? br_job_start(run->runtime, &options, &run->job)
                                                  : br_error_no_memory();
    if (!err) {
        signals_watch(&run->signals, run->runtime);
        *status = finish(run, wait_for_job(run));
        signals_unwatch(&run->signals);
    }
    br_job_free(run->job);
    br_signal_release(run->signals.stop);
    br_signal_release(run->signals.hurry);
    br_runtime_free(run->runtime);
    return err;
}

/* libcurl frees a large buffer after each request, and the heap would shrink and grow for each. */
static void keep_freed_memory(void) {
    mallopt(M_TRIM_THRESHOLD, 8 << 20);
    mallopt(M_MMAP_THRESHOLD, 1 << 20); /* the line above stops this from rising by itself */
}

static void prepare_process(void) {
    /* A closed standard descriptor would be handed out again, and then written to by mistake. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && errno == EBADF)
            open("/dev/null", O_RDWR);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL); /* if it is ignored, exit statuses are lost */
    stand_in_for_init();
    keep_freed_memory();
    setlocale(LC_CTYPE, "C.UTF-8"); /* so that "?" in a glob is one character, under cron too */
    static char error_buffer[BUFSIZ];
    setvbuf(stderr, error_buffer, _IOFBF, sizeof error_buffer);
}

/*
 * Without TZ, libc looks at the zone's file again for each time that it converts, and libarchive
 * converts two for each member of a zip. This names the same zone. Commands must not inherit it.
 */
static void fix_time_zone(const struct br_job_options *job) {
    if (!job->command.count && !job->shell)
        setenv("TZ", ":/etc/localtime", 0);
}

static struct br_error *print_about(const struct settings *settings) {
    if (settings->help)
        print_short_help();
    else if (settings->help_all)
        print_help();
    else
        puts("batchrun " BR_VERSION);
    /* It is no error if the user quit a pager before the end. */
    return output_is_closed() ? NULL : flush_output();
}

int main(int argc, char **argv) {
    prepare_process();
    struct settings settings;
    struct br_error *err = settings_parse(&settings, argc, argv);
    struct run run = {0};
    console_init(&run.console, &settings);
    int status = NOTHING_RAN;
    if (!err && (settings.help || settings.help_all || settings.version)) {
        err = print_about(&settings);
        status = err ? UNFINISHED : ALL_GOOD;
    } else if (!err) {
        fix_time_zone(&settings.job);
        err = run_job(&run, settings.job, &status);
    }
    if (err)
        console_error(&run.console, err);
    /* A full disk gives the same exit status at the start as it does during the run. */
    if (err && err->code == BR_WRITE && err->retryable)
        status = UNFINISHED;
    br_error_free(err);
    settings_release(&settings);
    return status;
}
