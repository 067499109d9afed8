#include "step/command/failure.h"

#include <ctype.h>

#include "async/signal.h"
#include "base/utf8.h"
#include "step/secrets.h"

enum {
    TAIL_SIZE = 1024,
    SEARCHED_SIZE = 8 * TAIL_SIZE, /* more, so that a secret which the tail cuts in two is found */
};

/* Adds the end of what a command wrote, without the items' secrets. On error, `said` fails. */
static void read_output_end(struct br_buf *said, const struct br_capture *capture,
                            struct br_item *const *items, size_t count) {
    uint64_t total = br__capture_length(capture);
    size_t length = (size_t)BR_MIN(total, SEARCHED_SIZE);
    if (!length || !br__buf_extend(said, length))
        return;
    if (br__capture_read(capture, total - length, said->data, length) < 0)
        said->failed = true;
    for (size_t i = 0; !said->failed && i < count; i++)
        if (items[i]->kind == BR_ITEM_URL)
            br__secrets_hide_url(said, items[i]->name);
}

/* Adds ": " and the last whole lines of `said`, unless it is blank. */
static void add_tail(struct br_buf *words, const struct br_buf *said) {
    bool is_cut = said->length > TAIL_SIZE;
    size_t end = BR_MIN(said->length, TAIL_SIZE);
    const char *tail = said->data + said->length - end;
    while (end && isspace((unsigned char)tail[end - 1]))
        end--;
    const char *line_end = is_cut ? memchr(tail, '\n', end) : NULL;
    size_t start = line_end ? (size_t)(line_end - tail) : 0;
    while (start < end && (isspace((unsigned char)tail[start]) || br__utf8_continues(tail[start])))
        start++;
    if (start < end)
        br__buf_add_text(words, is_cut ? ": ..." : ": ");
    for (; start < end; start++)
        br__buf_add_char(words, (char)(tail[start] ? tail[start] : ' '));
}

struct br_error *br__failure_of(const struct br_process_end *end, uint64_t timeout_ms) {
    if (end->cause == BR_ENDED_BY_TIMEOUT)
        return br__signal_timeout_reason(timeout_ms);
    if (!end->signal)
        return br_error_new(BR_EXIT, "exited with status %d", end->exit);
    if (sigabbrev_np(end->signal))
        return br_error_new(BR_SIGNAL, "killed by SIG%s", sigabbrev_np(end->signal));
    return br_error_new(BR_SIGNAL, "killed by signal %d", end->signal);
}

struct br_error *br__failure_add_output(struct br_error *how, const struct br_process_end *end,
                                        struct br_item *const *items, size_t count) {
    struct br_buf tail = {0};
    for (int stream = BR_STDERR; stream >= BR_STDOUT && !tail.length; stream--) {
        struct br_buf said = {0};
        read_output_end(&said, &end->output[stream], items, count);
        if (said.length && !said.failed)
            add_tail(&tail, &said);
        br__buf_release(&said);
    }
    struct br_error *err = br_error_new(how->code, "%s%s", how->message, br__buf_text(&tail));
    br__buf_release(&tail);
    br_error_free(how);
    return err->code == BR_TIMEOUT ? br_error_retryable(err) : err;
}

void br__failure_note_status(struct br_outcome *outcome, const struct br_process_end *end) {
    outcome->exit = end->signal ? BR_ABSENT : end->exit;
    outcome->signal = end->signal ? end->signal : BR_ABSENT;
}
