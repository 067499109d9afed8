#include "signals.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { SUMMARY_SECONDS = 3 };

static const int stop_signals[STOP_SIGNAL_COUNT] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};

bool output_is_closed(void) {
    struct pollfd output = {.fd = STDOUT_FILENO};
    return poll(&output, 1, 0) == 1 && output.revents & (POLLERR | POLLHUP);
}

static struct br_error *reason_for(int number) {
    if (number == SIGPIPE)
        return br_error_new(BR_CANCELLED, "standard output was closed");
    return br_error_new(BR_CANCELLED, "stopped by SIG%s", sigabbrev_np(number));
}

static void stop_job(void *user) {
    struct signals *signals = user;
    br_signal_abort(signals->stop, reason_for(signals->first));
    if (signals->count > 1)
        br_signal_abort(signals->hurry, NULL);
}

static void on_signal(uv_signal_t *watcher, int number) {
    struct signals *signals = watcher->data;
    if (number == SIGPIPE && !output_is_closed())
        return;
    if (!signals->first)
        signals->first = number;
    signals->count += number != SIGPIPE;
    br_scope_call(&signals->scope, stop_job, signals);
    /* Two signals still get a report. If writing that hangs, a third must get the user out. */
    if (signals->count == 3)
        _exit(BY_SIGNAL + signals->first);
}

void signals_watch(struct signals *signals, struct br_runtime *runtime) {
    br_scope_open(&signals->scope, runtime, "signal");
    for (size_t i = 0; i < STOP_SIGNAL_COUNT; i++) {
        struct sigaction current;
        uv_signal_t *watcher = &signals->watchers[signals->watcher_count];
        bool under_nohup = stop_signals[i] == SIGHUP && sigaction(SIGHUP, NULL, &current) == 0 &&
                           current.sa_handler == SIG_IGN;
        if (under_nohup || uv_signal_init(br_runtime_loop(runtime), watcher) < 0)
            continue;
        signals->watcher_count++;
        watcher->data = signals;
        uv_signal_start(watcher, on_signal, stop_signals[i]);
    }
}

static volatile sig_atomic_t final_status;

static void leave(int number) {
    (void)number;
    _exit(final_status);
}

void signals_exit_on_stall(int status, bool is_stopped) {
    final_status = status;
    signal(SIGALRM, leave);
    for (size_t i = 0; i < STOP_SIGNAL_COUNT; i++)
        if (stop_signals[i] != SIGPIPE)
            signal(stop_signals[i], leave);
    if (is_stopped)
        alarm(SUMMARY_SECONDS);
}

void signals_unwatch(struct signals *signals) {
    /* The exit status is settled. Closing a watcher would let its signal kill the process. */
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    for (size_t i = 0; i < signals->watcher_count; i++)
        uv_close((uv_handle_t *)&signals->watchers[i], NULL);
    br_scope_close(&signals->scope);
}
