/*
 * The command: options.c is the table of options, which parse.c, values.c and help.c work from.
 * console.c and progress.c talk to the user. This file runs the job and picks the exit status.
 */
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "console.h"
#include "init.h"

enum { ALL_GOOD, SOME_FAILED, NOTHING_RAN, UNFINISHED, BY_SIGNAL = 128 };
enum { FIRST_TICK_MS = 300, TICK_MS = 100, LAST_WORDS_SECONDS = 3 };

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};

struct run {
    struct console console;
    struct br_runtime *runtime;
    struct br_job *job;
    struct br_signal *stop, *hurry;
    struct br_scope scope;
    uv_signal_t watchers[COUNT(stop_signals)];
    size_t watcher_count;
    int caught; /* the first signal */
    unsigned signal_count;
    bool printing;
};

static bool output_is_closed(void) {
    struct pollfd output = {.fd = STDOUT_FILENO};
    return poll(&output, 1, 0) == 1 && output.revents & (POLLERR | POLLHUP);
}

static void stop_job(void *user) {
    struct run *run = user;
    br_signal_abort(
        run->stop, run->caught == SIGPIPE
                       ? br_error_new(BR_CANCELLED, "standard output was closed")
                       : br_error_new(BR_CANCELLED, "stopped by SIG%s", sigabbrev_np(run->caught)));
    if (run->signal_count > 1)
        br_signal_abort(run->hurry, NULL);
}

static void on_signal(uv_signal_t *watcher, int number) {
    struct run *run = watcher->data;
    if (number == SIGPIPE && !output_is_closed())
        return;
    if (!run->caught)
        run->caught = number;
    run->signal_count += number != SIGPIPE;
    br_scope_call(&run->scope, stop_job, run);
    /* Two signals still get a report. If writing that hangs, a third must get the user out. */
    if (run->signal_count == 3)
        _exit(BY_SIGNAL + run->caught);
}

static void watch_signals(struct run *run) {
    br_scope_open(&run->scope, run->runtime, "signal");
    for (size_t i = 0; i < COUNT(stop_signals); i++) {
        struct sigaction current;
        uv_signal_t *watcher = &run->watchers[run->watcher_count];
        bool under_nohup = stop_signals[i] == SIGHUP && sigaction(SIGHUP, NULL, &current) == 0 &&
                           current.sa_handler == SIG_IGN;
        if (under_nohup || uv_signal_init(br_runtime_loop(run->runtime), watcher) < 0)
            continue;
        run->watcher_count++;
        watcher->data = run;
        uv_signal_start(watcher, on_signal, stop_signals[i]);
    }
}

static void unwatch_signals(struct run *run) {
    /* The outcome stands now, and closing a watcher gives its signal the power to kill again. */
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    for (size_t i = 0; i < run->watcher_count; i++)
        uv_close((uv_handle_t *)&run->watchers[i], NULL);
    br_scope_close(&run->scope);
}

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
    if (!run->printing && poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, 0) == 1)
        console_tick(&run->console, br_job_summary(run->job));
}

static int status_of(const struct run *run, const struct br_error *err) {
    const struct br_summary *summary = br_job_summary(run->job);
    enum br_mode mode = run->console.settings->job.mode;
    if (err && err->code == BR_USAGE)
        return NOTHING_RAN;
    if (run->caught)
        return BY_SIGNAL + run->caught;
    if (err)
        return UNFINISHED;
    if (mode == BR_ANY && summary->good)
        return ALL_GOOD;
    if (mode == BR_RACE && summary->decision != BR_UNDECIDED &&
        summary->stopped <= BR_STOPPED_BY_WINNER)
        return summary->decision == BR_DECIDED_GOOD ? ALL_GOOD : SOME_FAILED;
    if (summary->stopped > BR_STOPPED_BY_WINNER)
        return UNFINISHED;
    return summary->failed ? SOME_FAILED : ALL_GOOD;
}

static volatile sig_atomic_t final_status;

static void leave(int number) {
    (void)number;
    _exit(final_status);
}

/* The reports are written. A stalled reader of the summary must not keep a stopped run alive. */
static void limit_last_words(int status, bool is_stopped) {
    final_status = status;
    signal(SIGALRM, leave);
    for (size_t i = 0; i < COUNT(stop_signals); i++)
        if (stop_signals[i] != SIGPIPE)
            signal(stop_signals[i], leave);
    if (is_stopped)
        alarm(LAST_WORDS_SECONDS);
}

static int see_through(struct run *run) {
    struct br_timer *tick = br_timer_new(run->runtime, on_tick, run);
    if (tick)
        br_timer_start(tick, FIRST_TICK_MS, TICK_MS);
    struct br_promise *done = br_job_done(run->job);
    struct br_error *err = br_promise_wait(done);
    br_promise_release(done);
    br_timer_free(tick);

    if ((fflush(stdout) != 0 || ferror(stdout)) && !err)
        err = br_error_new(BR_WRITE, "cannot write to standard output");
    enum br_stop stopped = br_job_summary(run->job)->stopped;
    if (!run->caught &&
        (stopped == BR_STOPPED_BY_SIGNAL || (err && err->code == BR_WRITE && output_is_closed())))
        run->caught = SIGPIPE;
    int status = status_of(run, err);
    limit_last_words(status, run->caught || stopped == BR_STOPPED_BY_DEADLINE);
    if (status == NOTHING_RAN || (status == ALL_GOOD && run->console.settings->quiet))
        console_discard(&run->console);
    else
        console_finish(&run->console, br_job_summary(run->job));
    if (err && run->caught != SIGPIPE)
        console_error(&run->console, err);
    br_error_free(err);
    return status;
}

static struct br_error *run_job(struct run *run, struct br_job_options options, int *status) {
    struct br_error *err = br_runtime_new(NULL, &run->runtime);
    if (err)
        return err;
    options.signal = run->stop = br_signal_new(run->runtime);
    options.hurry = run->hurry = br_signal_new(run->runtime);
    options.on_printing = on_printing;
    options.count_ahead = run->console.has_progress;
    options.on_outcome = on_outcome;
    options.on_notice = on_notice;
    options.user = run;
    err = run->stop && run->hurry ? br_job_start(run->runtime, &options, &run->job)
                                  : br_error_no_memory();
    if (!err) {
        watch_signals(run);
        *status = see_through(run);
        unwatch_signals(run);
    }
    br_job_free(run->job);
    br_signal_release(run->stop);
    br_signal_release(run->hurry);
    br_runtime_free(run->runtime);
    return err;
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
    setlocale(LC_CTYPE, "C.UTF-8"); /* so that "?" in a glob is one character, under cron too */
    static char error_buffer[BUFSIZ];
    setvbuf(stderr, error_buffer, _IOFBF, sizeof error_buffer);
}

int main(int argc, char **argv) {
    prepare_process();
    struct settings settings;
    struct br_error *err = settings_parse(&settings, argc, argv);
    struct run run = {0};
    console_init(&run.console, &settings);
    int status = NOTHING_RAN;
    if (!err && (settings.help || settings.version)) {
        if (settings.help)
            print_help();
        else
            puts("batchrun " BR_VERSION);
        status = ALL_GOOD;
    } else if (!err) {
        err = run_job(&run, settings.job, &status);
    }
    if (err)
        console_error(&run.console, err);
    /* A full disk is the same trouble at the start as later on. */
    if (err && err->code == BR_WRITE && err->retryable)
        status = UNFINISHED;
    br_error_free(err);
    settings_release(&settings);
    return status;
}
