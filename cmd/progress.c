#include "progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

enum { NARROWEST_BAR = 6, WIDEST_BAR = 30, TEXT_WIDTH = 43, PART_SIZE = 48, NARROWEST_NAME = 8 };

/* The bar names no younger item, which would only flicker. */
#define SLOW_NS 1000000000

struct line {
    char text[5 * PART_SIZE];
    int length, width;
    bool is_full;
};

/* Parts come in order of importance, and end with the last that fits whole. */
static void add_part(struct line *line, const char *part) {
    const char *gap = line->length ? "  " : "";
    line->is_full = line->is_full || line->length + (int)(strlen(gap) + strlen(part)) > line->width;
    if (*part && !line->is_full)
        line->length += snprintf(line->text + line->length,
                                 sizeof line->text - (size_t)line->length, "%s%s", gap, part);
}

static void format_time(char *part, uint64_t whole, const char *what) {
    if (whole >= 3600)
        snprintf(part, PART_SIZE, "%" PRIu64 "h%02" PRIu64 "m %s", whole / 3600, whole / 60 % 60,
                 what);
    else
        snprintf(part, PART_SIZE, "%" PRIu64 ":%02" PRIu64 " %s", whole / 60, whole % 60, what);
}

static void add_counts(struct line *line, const struct br_summary *summary) {
    uint64_t done = summary->good + summary->failed, expected = summary->expected;
    /* Items carried over from the journal take no time, so the rate leaves them out. */
    uint64_t fresh = done - summary->resumed;
    double rate = (double)fresh / ((double)summary->elapsed_ns / 1e9);

    char counts[PART_SIZE], failed[PART_SIZE] = "", left[PART_SIZE] = "", speed[PART_SIZE];
    if (expected)
        snprintf(counts, sizeof counts, "%" PRIu64 "/%" PRIu64, done, expected);
    else
        snprintf(counts, sizeof counts, "%" PRIu64 " done", done);
    if (summary->failed)
        snprintf(failed, sizeof failed, "%" PRIu64 " failed", summary->failed);
    if (fresh && expected > done)
        format_time(left, (uint64_t)((double)(expected - done) / rate) + 1, "left");
    else
        format_time(left, summary->elapsed_ns / 1000000000, "so far");
    snprintf(speed, sizeof speed, "%.*f/s", rate < 10, rate);
    add_part(line, counts);
    add_part(line, failed);
    add_part(line, left);
    add_part(line, speed);
}

/* The longest end of `text`, which is valid UTF-8, that takes at most `columns`. */
static const char *end_that_fits(const char *text, int columns) {
    const char *fits = text + strlen(text);
    for (const char *at = fits; at > text; fits = at) {
        do
            at--;
        while (at > text && (*at & 0xc0) == 0x80);
        wchar_t character;
        int width = mbtowc(&character, at, (size_t)(fits - at)) > 0 ? wcwidth(character) : -1;
        columns -= width < 0 ? 2 : width;
        if (columns < 0)
            break;
    }
    return fits;
}

/* A name that is too long loses its start, since its end tells it from its neighbours. */
static void print_longest(const char *item, uint64_t elapsed_ns, int columns) {
    char time[PART_SIZE], *name = br_text_printable(item);
    format_time(time, elapsed_ns / 1000000000, "on ");
    columns -= (int)(strlen("  ") + strlen(time));
    if (name && columns >= NARROWEST_NAME) {
        if (end_that_fits(name, columns) == name)
            fprintf(stderr, "  %s%s", time, name);
        else
            fprintf(stderr, "  %s...%s", time, end_that_fits(name, columns - (int)strlen("...")));
    }
    free(name);
}

static void print_bar(const struct br_summary *summary, int width) {
    uint64_t done = summary->good + summary->failed;
    fputc('[', stderr);
    for (int i = 0; i < width; i++)
        fputc((uint64_t)(i + 1) * summary->expected <= done * (uint64_t)width ? '#' : '-', stderr);
    fputs("] ", stderr);
}

void progress_draw(struct br_job *job) {
    const struct br_summary *summary = br_job_summary(job);
    struct winsize size;
    bool sized = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col;
    struct line line = {.width = (sized ? size.ws_col : 80) - 1};
    /* The bar's width follows the terminal's alone, so that it stays still as the text changes. */
    int room = line.width - TEXT_WIDTH;
    if (room >= 2 * NARROWEST_BAR)
        room /= 2; /* the rest is for an item's name */
    int bar = room < WIDEST_BAR ? room : WIDEST_BAR;
    fputc('\r', stderr);
    if (summary->expected && bar >= NARROWEST_BAR) {
        print_bar(summary, bar);
        line.width -= bar + (int)strlen("[] ");
    }
    add_counts(&line, summary);
    fputs(line.text, stderr);
    uint64_t elapsed_ns;
    const char *item = br_job_longest_running(job, &elapsed_ns);
    if (item && elapsed_ns >= SLOW_NS)
        print_longest(item, elapsed_ns, line.width - line.length);
    fputs("\033[K", stderr);
}

void progress_print(struct br_job *job) {
    struct line line = {.width = sizeof line.text - 1};
    add_counts(&line, br_job_summary(job));
    fprintf(stderr, "batchrun: %s", line.text);
    uint64_t elapsed_ns;
    const char *item = br_job_longest_running(job, &elapsed_ns);
    if (item)
        print_longest(item, elapsed_ns, BUFSIZ);
    fputc('\n', stderr);
}
