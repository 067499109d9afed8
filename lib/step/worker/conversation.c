/*
 * A worker that has written something like an answer may be waiting for its next line while we wait
 * for the real answer, or it may be at work. Ending its input tells the two apart: the first exits,
 * and the second still answers.
 */
#include "step/worker/conversation.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "step/command/failure.h"

enum {
    FIRST_PATIENCE_MS = 1000,    /* from a near miss to the end of its input */
    CLOSED_PIPE_GRACE_MS = 2000, /* for the exit of a worker that has closed a pipe */
    STOP_GRACE_MS = 1000,        /* from the end of its input to SIGTERM, in a stopped run */
    EXIT_GRACE_MS = 10000,       /* the same otherwise, unless there is a --timeout */
};

#define LEAST_OUTPUT_LIMIT (64 * BR_MIB)
#define KEPT_BETWEEN_ITEMS BR_MIB
#define NEVER UINT64_MAX

/* The wait for one answer. */
struct question {
    uint64_t id;
    size_t sent;             /* of the request */
    uint64_t near_miss_ms;   /* when the first one came */
    uint64_t pipe_closed_ms; /* when it closed its input or output */
    bool is_answered;
    bool is_unread; /* the worker ended with the whole request still in the pipe */
};

static void close_input(struct br_conversation *self) {
    if (self->input_fd >= 0)
        close(self->input_fd);
    self->input_fd = self->child.watched[BR_STDIN].fd = -1;
}

static struct br_error *close_child(struct br_conversation *self) {
    close_input(self);
    br__child_close(&self->child);
    br__buf_release(&self->lines);
    self->searched = 0;
    self->is_running = false;
    return self->child.error;
}

static struct br_error *start(struct br_conversation *self) {
    int ends[2] = {-1, -1};
    if (pipe2(ends, O_CLOEXEC) == 0)
        fcntl(ends[1], F_SETFL, O_NONBLOCK);
    self->child =
        (struct br_child){.spawner = self->spawner, .end = &self->end, .lines = &self->lines};
    br__child_start(&self->child, self->invocation, ends[0]);
    if (ends[0] >= 0)
        close(ends[0]);
    self->input_fd = ends[1];
    self->is_running = true;
    self->has_answered = false;
    return self->child.error ? close_child(self) : NULL;
}

static void fail(struct br_conversation *self, struct br_error *err) {
    self->child.error = br__error_first(self->child.error, err);
}

/* False if it takes no more input. The threads block SIGPIPE. */
static bool send_more(struct br_conversation *self, struct question *question) {
    size_t left = self->request.length - question->sent;
    if (!left || self->input_fd < 0)
        return true;
    ssize_t count = write(self->input_fd, self->request.data + question->sent, left);
    bool is_closed = count < 0 && errno != EAGAIN;
    if (count > 0)
        question->sent += (size_t)count;
    bool must_wait = !is_closed && question->sent < self->request.length;
    self->child.watched[BR_STDIN].fd = must_wait ? self->input_fd : -1;
    return !is_closed;
}

static void keep_output(struct br_conversation *self, const char *bytes, size_t length) {
    if (length && !self->child.error)
        fail(self,
             br__capture_add(&self->end.output[BR_STDOUT], bytes, length, self->spawner->folder));
}

/* `length` includes the line break, if there is one. */
static void take_line(struct br_conversation *self, struct question *question, const char *line,
                      size_t length) {
    enum br_worker_line kind = BR_WORKER_OUTPUT;
    if (!question->is_answered && !self->child.error)
        kind = br__worker_line_read(&self->answer, line, length - (line[length - 1] == '\n'),
                                    question->id);
    if (kind == BR_WORKER_NO_MEMORY)
        fail(self, br_error_no_memory());
    if (kind == BR_WORKER_NEAR_MISS && question->near_miss_ms == NEVER)
        question->near_miss_ms = br__process_clock_ms();
    if (kind == BR_WORKER_ANSWER)
        question->is_answered = true;
    else
        keep_output(self, line, length);
}

static void check_line_length(struct br_conversation *self, size_t length) {
    if (length > self->max_size)
        fail(self, br_error_new(BR_TOO_LARGE,
                                "the worker wrote a line of more than %s; to allow that, raise "
                                "--max-size",
                                br__text_size(self->max_size).text));
}

static void check_output_length(struct br_conversation *self) {
    uint64_t most = BR_MAX(self->max_size, LEAST_OUTPUT_LIMIT);
    struct br_capture *output = self->end.output;
    if (br__capture_length(&output[BR_STDOUT]) + br__capture_length(&output[BR_STDERR]) > most)
        fail(self, br_error_new(BR_TOO_LARGE,
                                "the worker wrote more than %s without answering; to allow that, "
                                "raise --max-size",
                                br__text_size(most).text));
}

static void take_lines(struct br_conversation *self, struct question *question) {
    struct br_buf *lines = &self->lines;
    if (lines->failed)
        fail(self, br_error_no_memory());
    size_t taken = 0;
    while (self->searched < lines->length) {
        char *end = memchr(lines->data + self->searched, '\n', lines->length - self->searched);
        self->searched = end ? (size_t)(end + 1 - lines->data) : lines->length;
        check_line_length(self, self->searched - taken - (end != NULL));
        if (!end)
            break;
        take_line(self, question, lines->data + taken, self->searched - taken);
        taken = self->searched;
    }
    if (taken)
        memmove(lines->data, lines->data + taken, lines->length - taken);
    self->searched = lines->length -= taken;
    check_output_length(self);
}

/* Ends it with its children, and takes its last line even if that lacks a line break. */
static void end_group(struct br_conversation *self, struct question *question) {
    self->child.watched[BR_STDIN].fd = -1;
    br__child_take_waiting(&self->child, BR_STDOUT);
    take_lines(self, question);
    if (self->lines.length)
        take_line(self, question, self->lines.data, self->lines.length);
    br__child_take_waiting(&self->child, BR_STDERR);
    self->child.is_ignored = true; /* or it could flood us while it ends */
    br__child_end_group(&self->child);
}

static uint64_t after(uint64_t start_ms, uint64_t ms) {
    return start_ms == NEVER ? NEVER : start_ms + ms;
}

/* Waits for the next event. False if the wait for the answer is over. */
static bool wait_once(struct br_conversation *self, struct question *question) {
    bool can_answer = send_more(self, question) && self->child.watched[BR_STDOUT].fd >= 0;
    if (!can_answer && question->pipe_closed_ms == NEVER)
        question->pipe_closed_ms = br__process_clock_ms();
    uint64_t give_up_ms = after(question->pipe_closed_ms, CLOSED_PIPE_GRACE_MS);
    uint64_t close_input_ms = after(question->near_miss_ms, self->patience_ms);
    if (self->input_fd < 0 || question->sent < self->request.length)
        close_input_ms = NEVER;
    br__child_watch(&self->child,
                    BR_MIN(self->child.deadline_ms, BR_MIN(give_up_ms, close_input_ms)));
    take_lines(self, question);
    if (question->is_answered || self->child.exited || self->child.error ||
        br__child_must_end(&self->child))
        return false;
    uint64_t now = br__process_clock_ms();
    if (now >= close_input_ms)
        close_input(self);
    return now < give_up_ms;
}

static struct br_error *explain(const struct br_conversation *self, const struct question *question,
                                bool has_exited) {
    if (self->end.cause == BR_ENDED_ITSELF && !has_exited)
        return br_error_new(BR_EXIT, "the worker closed its input or output before it answered");
    struct br_error *how = br__failure_of(&self->end, self->spawner->timeout_ms);
    const char *hint = "";
    if (question->near_miss_ms != NEVER)
        hint = ", and no line that it wrote was a JSON object with the item's \"id\"";
    const char *subject = how->code == BR_SIGNAL ? "the worker was" : "the worker";
    struct br_error *err =
        br_error_new(how->code, "%s %s before it answered%s", subject, how->message, hint);
    br_error_free(how);
    return err;
}

static bool is_unread(const struct br_conversation *self, const struct question *question) {
    int waiting = 0;
    return self->input_fd >= 0 && ioctl(self->input_fd, FIONREAD, &waiting) == 0 &&
           (size_t)waiting >= question->sent;
}

static struct br_error *end_unanswered(struct br_conversation *self, struct question *question,
                                       bool *has_status) {
    bool has_exited = self->child.exited;
    end_group(self, question);
    question->is_unread = self->end.cause == BR_ENDED_ITSELF && is_unread(self, question);
    struct br_error *err = close_child(self);
    if (err) {
        question->is_unread = false;
        br__process_end_release(&self->end);
        return err;
    }
    *has_status = !question->is_answered;
    return question->is_answered ? NULL : explain(self, question, has_exited);
}

static void finish_answered(struct br_conversation *self, const struct question *question) {
    self->has_answered = true;
    if (self->child.watched[BR_STDERR].revents)
        br__child_take_waiting(&self->child, BR_STDERR);
    /* It was only slow, so the next near miss gets more time. */
    if (self->input_fd < 0)
        self->patience_ms = 2 * (br__process_clock_ms() - question->near_miss_ms);
    if (self->input_fd < 0 || self->child.exited || question->sent < self->request.length)
        br_error_free(br__conversation_end(self));
}

static struct br_error *ask_once(struct br_conversation *self, struct question *question,
                                 bool *has_status) {
    *question =
        (struct question){.id = question->id, .near_miss_ms = NEVER, .pipe_closed_ms = NEVER};
    *has_status = false;
    struct br_error *err = self->is_running ? NULL : start(self);
    if (err)
        return err;
    br__child_set_deadline(&self->child);
    while (wait_once(self, question))
        continue;
    if (!question->is_answered || self->child.error)
        return end_unanswered(self, question, has_status);
    finish_answered(self, question);
    return NULL;
}

struct br_error *br__conversation_ask(struct br_conversation *conversation, uint64_t id,
                                      const struct br_item *item, bool *has_status) {
    if (conversation->request.capacity > KEPT_BETWEEN_ITEMS)
        br__buf_release(&conversation->request);
    br__buf_clear(&conversation->request);
    br__worker_request_add(&conversation->request, id, item);
    if (conversation->request.failed)
        return br_error_no_memory();
    conversation->patience_ms = BR_MAX(conversation->patience_ms, FIRST_PATIENCE_MS);
    struct question question = {.id = id};
    struct br_error *err = ask_once(conversation, &question, has_status);
    if (!err || !question.is_unread || !conversation->has_answered)
        return err;
    /* It left between two items, so this one is not at fault. */
    br_error_free(err);
    conversation->end.exit = conversation->end.signal = 0;
    return ask_once(conversation, &question, has_status);
}

/* Returns whether the run was stopped, in which case the worker gets only a moment. */
static bool wait_for_exit(struct br_conversation *self, uint64_t grace_ms) {
    struct br_child *child = &self->child;
    uint64_t until = br__process_clock_ms() + grace_ms;
    bool is_stopped = false;
    while (!child->exited && !child->error && br__process_clock_ms() < until) {
        if (br__child_watch(child, until)) {
            until = is_stopped ? 0 : BR_MIN(until, br__process_clock_ms() + STOP_GRACE_MS);
            child->watched[BR_STOP].fd = self->spawner->hurry_fd;
            is_stopped = true;
        }
        take_lines(self, &(struct question){.is_answered = true});
    }
    return is_stopped;
}

struct br_error *br__conversation_end(struct br_conversation *conversation) {
    struct br_child *child = &conversation->child;
    uint64_t grace_ms = conversation->spawner->timeout_ms;
    if (!grace_ms)
        grace_ms = EXIT_GRACE_MS;
    close_input(conversation);
    bool is_stopped = wait_for_exit(conversation, grace_ms);
    bool has_exited = child->exited;
    end_group(conversation, &(struct question){.is_answered = true});
    struct br_error *err = close_child(conversation);
    if (err || is_stopped)
        return err;
    if (!has_exited)
        return br_error_new(BR_TIMEOUT, "it was still running %s after the end of its input",
                            br__text_duration(grace_ms).text);
    const struct br_process_end *end = &conversation->end;
    return end->exit || end->signal ? br__failure_of(end, 0) : NULL;
}

void br__conversation_release(struct br_conversation *conversation) {
    br__process_end_release(&conversation->end);
    br__worker_answer_release(&conversation->answer);
    br__buf_release(&conversation->request);
}
