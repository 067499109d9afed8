/* What a person sees on standard error: failures, the progress bar and the summary. */
#ifndef CMD_CONSOLE_H
#define CMD_CONSOLE_H

#include <stdio.h>

#include "options.h"

enum { SHOWN_FAILURES = 20 };

struct console {
    const struct settings *settings;
    bool colour, has_progress, bar_is_up;
    uint64_t next_line_ms; /* when --progress is due, from the start of the job */
    /* Failures wait here for the next tick, so that a short run shows them in input order. */
    struct waiting_failure {
        uint64_t index;
        char *lines;
    } waiting[SHOWN_FAILURES];
    size_t waiting_count, shown;
    FILE *held_notices; /* under -q, until it is known that not all is good */
    char *held_text;
    size_t held_length;
};

void console_init(struct console *console, const struct settings *settings);
void console_add_failure(struct console *console, const struct br_outcome *outcome);

/** Shows the waiting failures, and the progress bar on a terminal or the line of --progress. */
void console_tick(struct console *console, struct br_job *job);

/** Takes the bar away, before anything else is written to the terminal. */
void console_clear(struct console *console);

/** Shows the waiting failures, then the summary. */
void console_finish(struct console *console, const struct br_summary *summary);

/** Frees the waiting failures and notices without showing them. */
void console_discard(struct console *console);

void console_notice(struct console *console, const char *text);
void console_error(struct console *console, const struct br_error *error);

#endif
