#include "init.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void reap(pid_t child) {
    int status;
    for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
        if (ended == child)
            _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

static _Noreturn void serve(pid_t child, const sigset_t *all) {
    for (;;) {
        siginfo_t info;
        int number = sigwaitinfo(all, &info);
        if (number == SIGCHLD)
            reap(child);
        /* A terminal's keys signal the child too, and a second signal would mean "hurry". */
        else if (number > 0 && (info.si_code != SI_KERNEL || number == SIGHUP))
            kill(child, number);
    }
}

void stand_in_for_init(void) {
    if (getpid() != 1)
        return;
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    pid_t child = fork();
    if (child > 0)
        serve(child, &all);
    sigprocmask(SIG_SETMASK, &before, NULL);
}
