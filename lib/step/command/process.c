#include "step/command/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "step/command/process_group.h"

enum {
    TERM_GRACE_MS = 2000, /* from SIGTERM to SIGKILL */
    KILL_GRACE_MS = 1000, /* after which a process that cannot be killed is given up */
    LINGER_MS = 100,      /* for the output of children that end just after the command */
    TICK_MS = 20,         /* between looks at what poll() cannot watch */
    MOST_LEFTOVERS = 1024,
    TRICKLE_BYTES = 4096, /* a read that gives less was hardly worth waking up for */
    GATHER_MS = 1,
};

uint64_t br__process_clock_ms(void) {
    return uv_hrtime() / BR_NS_PER_MS;
}

static struct br_error *last_error(void) {
    return br__error_system(BR_UNREADABLE, -errno);
}

struct br_error *br__spawner_open(struct br_spawner *spawner, uint64_t timeout_ms,
                                  const char *folder) {
    *spawner = (struct br_spawner){
        .timeout_ms = timeout_ms, .folder = folder, .mutex = PTHREAD_MUTEX_INITIALIZER};
    /*
     * A background group that touches the terminal is stopped, and would hang in silence. In a
     * session of its own it has no terminal, so a password prompt fails at once and says so.
     */
    int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    short grouping = terminal >= 0 ? POSIX_SPAWN_SETSID : POSIX_SPAWN_SETPGROUP;
    if (terminal >= 0)
        close(terminal);
    sigset_t signals;
    posix_spawnattr_init(&spawner->attributes);
    posix_spawnattr_setflags(&spawner->attributes,
                             (short)(grouping | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK));
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&spawner->attributes, &signals);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&spawner->attributes, &signals);

    spawner->null_fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    spawner->stop_fd = eventfd(0, EFD_CLOEXEC);
    spawner->hurry_fd = eventfd(0, EFD_CLOEXEC);
    bool ready = spawner->null_fd >= 0 && spawner->stop_fd >= 0 && spawner->hurry_fd >= 0;
    return ready ? NULL : br_error_wrap(last_error(), "cannot prepare to run commands");
}

void br__spawner_stop(struct br_spawner *spawner) {
    eventfd_write(spawner->stop_fd, 1);
}

void br__spawner_hurry(struct br_spawner *spawner) {
    eventfd_write(spawner->hurry_fd, 1);
}

static void close_watched(struct br_child *child, int which) {
    if (child->watched[which].fd >= 0)
        close(child->watched[which].fd);
    child->watched[which].fd = -1;
}

/* A file in memory, so that no pipe can fill up, whether or not the command reads it. */
static int open_input(const struct br_buf *input) {
    int fd = memfd_create("record", MFD_CLOEXEC);
    if (fd >= 0 &&
        (br__fs_write(fd, input->data, input->length) < 0 || lseek(fd, 0, SEEK_SET) < 0)) {
        close(fd);
        return -1;
    }
    return fd;
}

static int spawn_with(struct br_child *child, const struct br_invocation *invocation,
                      const int standard[3]) {
    posix_spawn_file_actions_t actions;
    int status = posix_spawn_file_actions_init(&actions);
    for (int fd = 0; !status && fd < 3; fd++)
        status = posix_spawn_file_actions_adddup2(&actions, standard[fd], fd);
    if (!status)
        status = posix_spawn_file_actions_addclosefrom_np(&actions, 3);
    if (!status)
        status =
            posix_spawnp(&child->pid, invocation->program, &actions, &child->spawner->attributes,
                         invocation->arguments, invocation->environment);
    posix_spawn_file_actions_destroy(&actions);
    return status;
}

static struct br_error *spawn_error(int status) {
    if (status == ENOEXEC)
        return br_error_new(BR_UNREADABLE, "it is no program; does a script lack its #! line?");
    return status == E2BIG ? br__error_system(BR_TOO_LARGE, -status) : br__error_reading(-status);
}

void br__child_start(struct br_child *child, const struct br_invocation *invocation, int input_fd) {
    for (int i = 0; i < BR_WATCHED_COUNT; i++)
        child->watched[i] = (struct pollfd){.fd = -1, .events = i == BR_STDIN ? POLLOUT : POLLIN};
    child->watched[BR_STOP].fd = child->spawner->stop_fd;
    int standard[3] = {input_fd, -1, -1};
    int status = input_fd < 0 ? errno : 0;
    for (int stream = BR_STDOUT; !status && stream <= BR_STDERR; stream++) {
        int ends[2] = {-1, -1};
        status = pipe2(ends, O_CLOEXEC) < 0 ? errno : 0;
        child->watched[stream].fd = ends[0];
        standard[1 + stream] = ends[1];
    }
    if (!status)
        status = spawn_with(child, invocation, standard);
    for (int fd = 1; fd < 3; fd++)
        if (standard[fd] >= 0)
            close(standard[fd]);
    if (status)
        child->error =
            br_error_wrap(spawn_error(status), "cannot run '%s'", invocation->arguments[0]);
    else /* Where the kernel or a sandbox has no pidfd, each tick looks for the exit. */
        child->watched[BR_EXITED].fd = (int)syscall(SYS_pidfd_open, child->pid, 0);
}

static size_t take_output(struct br_child *child, int stream) {
    char block[65536];
    ssize_t count = child->watched[stream].revents == POLLHUP
                        ? 0
                        : read(child->watched[stream].fd, block, sizeof block);
    if (count <= 0) {
        close_watched(child, stream);
        return 0;
    }
    if (child->is_ignored || child->error)
        return (size_t)count;
    if (stream == BR_STDOUT && child->lines)
        br__buf_add(child->lines, block, (size_t)count);
    else
        child->error = br__capture_add(&child->end->output[stream], block, (size_t)count,
                                       child->spawner->folder);
    return (size_t)count;
}

/* Leaves the process a zombie, which keeps its group's id from being given to anyone else. */
static void look_for_exit(struct br_child *child) {
    siginfo_t info = {0};
    if (waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0)
        child->error = br__error_first(
            child->error, br_error_wrap(last_error(), "cannot learn how the command ended"));
    else if (!info.si_pid)
        return;
    child->exited = true;
    if (info.si_code == CLD_EXITED)
        child->end->exit = info.si_status;
    else
        child->end->signal = info.si_status;
    close_watched(child, BR_EXITED);
}

bool br__child_watch(struct br_child *child, uint64_t until_ms) {
    uint64_t now = br__process_clock_ms();
    uint64_t wait_ms = until_ms > now ? until_ms - now : 0;
    bool ticks = !child->exited && child->watched[BR_EXITED].fd < 0;
    uint64_t longest_ms = ticks ? TICK_MS : INT32_MAX;
    if (poll(child->watched, BR_WATCHED_COUNT, (int)BR_MIN(wait_ms, longest_ms)) < 0)
        return false;
    for (int stream = BR_STDOUT; stream <= BR_STDERR; stream++)
        if (child->watched[stream].revents)
            take_output(child, stream);
    if (ticks || child->watched[BR_EXITED].revents)
        look_for_exit(child);
    return child->watched[BR_STOP].revents;
}

void br__child_set_deadline(struct br_child *child) {
    uint64_t timeout_ms = child->spawner->timeout_ms;
    child->deadline_ms = timeout_ms ? br__process_clock_ms() + timeout_ms : UINT64_MAX;
}

bool br__child_must_end(struct br_child *child) {
    if (child->watched[BR_STOP].revents)
        child->end->cause = BR_ENDED_BY_STOP;
    else if (br__process_clock_ms() >= child->deadline_ms)
        child->end->cause = BR_ENDED_BY_TIMEOUT;
    return child->end->cause != BR_ENDED_ITSELF;
}

static bool has_open_pipes(const struct br_child *child) {
    return child->watched[BR_STDOUT].fd >= 0 || child->watched[BR_STDERR].fd >= 0;
}

void br__child_take_waiting(struct br_child *child, enum br_watched stream) {
    int waiting = 0;
    if (child->watched[stream].fd >= 0)
        ioctl(child->watched[stream].fd, FIONREAD, &waiting);
    child->watched[stream].revents = POLLIN;
    while (waiting > 0 && child->watched[stream].fd >= 0)
        waiting -= (int)take_output(child, (int)stream);
}

/* All that the command itself wrote is in the pipes by now, however slow this thread was. */
static void take_rest(struct br_child *child) {
    br__child_take_waiting(child, BR_STDOUT);
    br__child_take_waiting(child, BR_STDERR);
}

void br__child_end_group(struct br_child *child) {
    br__process_group_ask_to_end(child->pid);
    child->watched[BR_STOP].fd = child->spawner->hurry_fd;
    uint64_t until = br__process_clock_ms() + TERM_GRACE_MS;
    for (bool killed = false; !child->exited || !br__process_group_is_gone(child->pid);) {
        if (!br__child_watch(child, BR_MIN(until, br__process_clock_ms() + TICK_MS)) &&
            br__process_clock_ms() < until)
            continue;
        if (killed)
            break;
        killed = true;
        kill(-child->pid, SIGKILL);
        child->watched[BR_STOP].fd = -1;
        until = br__process_clock_ms() + KILL_GRACE_MS;
    }
    take_rest(child);
}

static bool remember_leftover(struct br_spawner *spawner, pid_t group) {
    pthread_mutex_lock(&spawner->mutex);
    bool fits = spawner->leftovers.length < MOST_LEFTOVERS * sizeof group &&
                br__buf_reserve(&spawner->leftovers, sizeof group);
    if (fits)
        br__buf_add(&spawner->leftovers, &group, sizeof group);
    pthread_mutex_unlock(&spawner->mutex);
    return fits;
}

static uint64_t output_length(const struct br_child *child) {
    return br__capture_length(&child->end->output[BR_STDOUT]) +
           br__capture_length(&child->end->output[BR_STDERR]);
}

/* A command that writes line by line would wake us for each, so its lines are left to gather. */
static void watch_and_gather(struct br_child *child) {
    uint64_t before = output_length(child);
    br__child_watch(child, child->deadline_ms);
    uint64_t taken = output_length(child) - before;
    if (taken && taken < TRICKLE_BYTES && !child->exited)
        poll(&child->watched[BR_EXITED], 1, GATHER_MS);
}

static void wait_for_end(struct br_child *child) {
    struct br_spawner *spawner = child->spawner;
    br__child_set_deadline(child);
    do
        watch_and_gather(child);
    while (!child->exited && !child->error && !br__child_must_end(child));
    if (!child->exited) {
        br__child_end_group(child);
        return;
    }
    child->watched[BR_STOP].fd = -1;
    for (uint64_t until = br__process_clock_ms() + LINGER_MS;
         has_open_pipes(child) && br__process_clock_ms() < until;)
        br__child_watch(child, until);
    take_rest(child);
    if (!has_open_pipes(child) || !remember_leftover(spawner, child->pid))
        waitpid(child->pid, NULL, WNOHANG);
}

void br__child_close(struct br_child *child) {
    for (int i = BR_STDOUT; i <= BR_EXITED; i++)
        close_watched(child, i);
}

void br__process_end_release(struct br_process_end *end) {
    br__capture_release(&end->output[BR_STDOUT]);
    br__capture_release(&end->output[BR_STDERR]);
}

struct br_error *br__process_run(struct br_spawner *spawner, const struct br_invocation *invocation,
                                 struct br_process_end *end) {
    struct br_child child = {.spawner = spawner, .end = end};
    int input_fd = invocation->input.length ? open_input(&invocation->input) : spawner->null_fd;
    br__child_start(&child, invocation, input_fd);
    if (invocation->input.length && input_fd >= 0)
        close(input_fd);
    if (!child.error)
        wait_for_end(&child);
    br__child_close(&child);
    return child.error;
}

void br__spawner_end_leftovers(struct br_spawner *spawner) {
    pid_t *groups = (void *)spawner->leftovers.data;
    size_t count = spawner->leftovers.length / sizeof *groups;
    for (size_t i = 0; i < count; i++)
        br__process_group_ask_to_end(groups[i]);
    struct pollfd hurry = {.fd = spawner->hurry_fd, .events = POLLIN};
    for (uint64_t until = br__process_clock_ms() + TERM_GRACE_MS;
         count && br__process_clock_ms() < until && !poll(&hurry, 1, TICK_MS);)
        for (size_t i = count; i--;)
            if (br__process_group_is_gone(groups[i]))
                groups[i] = groups[--count];
    for (size_t i = 0; i < count; i++)
        kill(-groups[i], SIGKILL);
    spawner->leftovers.length = count * sizeof *groups;
}

void br__spawner_close(struct br_spawner *spawner) {
    const pid_t *groups = (void *)spawner->leftovers.data;
    for (size_t i = 0; i < spawner->leftovers.length / sizeof *groups; i++)
        waitpid(groups[i], NULL, WNOHANG);
    br__buf_release(&spawner->leftovers);
    const int descriptors[] = {spawner->null_fd, spawner->stop_fd, spawner->hurry_fd};
    for (size_t i = 0; i < BR_COUNT(descriptors); i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
    posix_spawnattr_destroy(&spawner->attributes);
}
