/* Turns the command line into settings, through getopt_long() and the option table. */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "values.h"

enum { MOST_OPTIONS = 128, FIRST_ROW = 256, OPERAND = 1 };

struct grammar {
    struct option longs[MOST_OPTIONS];
    char shorts[MOST_OPTIONS];
};

static void build_grammar(struct grammar *grammar) {
    /* "-" hands over operands in order, and ":" tells a missing argument from an unknown option. */
    *grammar = (struct grammar){.shorts = "-:"};
    struct option *next = grammar->longs;
    char *letters = grammar->shorts + 2;
    for (size_t i = 0; i < option_row_count; i++) {
        const struct option_row *row = &option_rows[i];
        struct option option = {row->name, row->argument != NULL, NULL, FIRST_ROW + (int)i};
        *next++ = option;
        if ((option.name = row->alias))
            *next++ = option;
        for (const char *letter = row->letters; letter && *letter; letter++) {
            *letters++ = *letter;
            if (row->argument)
                *letters++ = ':';
        }
    }
}

static const struct option_row *row_of(int code) {
    if (code >= FIRST_ROW)
        return &option_rows[code - FIRST_ROW];
    for (size_t i = 0; code && i < option_row_count; i++)
        if (option_rows[i].letters && strchr(option_rows[i].letters, code))
            return &option_rows[i];
    return NULL;
}

static struct br_error *refuse_unknown(const struct grammar *grammar, const char *word) {
    int length = (int)strcspn(word, "=");
    const char *typed = word + strspn(word, "-"), *closest = NULL;
    size_t typed_length = (size_t)(word + length - typed), least = SIZE_MAX;
    for (const struct option *option = grammar->longs; option->name; option++) {
        size_t distance =
            br_text_typo_distance(typed, typed_length, option->name, strlen(option->name));
        if (distance == SIZE_MAX && typed_length > 2 &&
            strncmp(typed, option->name, typed_length) == 0)
            distance--;
        if (distance < least) {
            least = distance;
            closest = option->name;
        }
    }
    if (closest)
        return br_error_new(BR_USAGE, "unknown option '%.*s'; did you mean '--%s'?", length, word,
                            closest);
    return br_error_new(BR_USAGE, "unknown option '%.*s'; --help lists them", length, word);
}

/* getopt_long() takes any unique prefix, which would stop being unique when an option is added. */
static bool is_abbreviated(const struct option_row *row, const char *word) {
    if (strncmp(word, "--", 2) != 0)
        return false;
    size_t length = strcspn(word + 2, "=");
    return length != strlen(row->name) && !(row->alias && length == strlen(row->alias));
}

/* An unset shell variable must not make the next option a folder to move files to. */
static bool is_next_option(const char *value, const char *next_word) {
    return value == next_word && value[0] == '-' &&
           (value[1] == '-' || row_of((unsigned char)value[1]));
}

static struct br_error *apply(struct settings *settings, const struct grammar *grammar, int code,
                              char *const *words) {
    const char *word = words[0];
    if (code == OPERAND)
        return br_error_wrap(add_text(&settings->job.sources, optarg), "a source");
    const struct option_row *row = row_of(code == '?' || code == ':' ? optopt : code);
    if (!row || is_abbreviated(row, word))
        return refuse_unknown(grammar, word);
    if (code == '?')
        return br_error_new(BR_USAGE, "--%s takes no value", row->name);
    if (code == ':')
        return br_error_new(BR_USAGE, "--%s needs a value: --%s %s", row->name, row->name,
                            row->argument);
    if (row->argument && is_next_option(optarg, words[1]))
        return br_error_new(BR_USAGE, "--%s needs a value; if '%s' is one, write --%s=%s",
                            row->name, optarg, row->name, optarg);
    return br_error_wrap(row->set((char *)settings + row->member, optarg), "--%s", row->name);
}

static struct br_error *fill_defaults(struct br_job_options *job) {
    struct br_error *err = NULL;
    if (!job->sources.count && !job->lists.count && !job->checksums && !job->merge && !job->stored)
        err = isatty(STDIN_FILENO)
                  ? br_error_new(BR_USAGE, "name a folder or file to check; --help shows examples")
                  : add_text(&job->lists, "-");
    job->reports_are_default = !job->reports.count;
    return err || job->reports.count ? err : add_text(&job->reports, BR_DEFAULT_REPORT);
}

struct br_error *settings_parse(struct settings *settings, int argc, char **argv) {
    struct grammar grammar;
    build_grammar(&grammar);
    *settings = (struct settings){0};
    char **words;
    for (;;) {
        words = argv + optind;
        int code = getopt_long(argc, argv, grammar.shorts, grammar.longs, NULL);
        if (code == -1)
            break;
        struct br_error *err = apply(settings, &grammar, code, words);
        if (err || settings->help || settings->version)
            return err;
    }
    settings->job.command =
        (struct br_strings){(const char *const *)argv + optind, (size_t)(argc - optind)};
    if (optind == argc && *words)
        return br_error_new(BR_USAGE, "no command follows '--'");
    return fill_defaults(&settings->job);
}

void settings_release(struct settings *settings) {
    free((void *)settings->job.sources.items);
    for (size_t i = 0; i < option_row_count; i++)
        if (option_rows[i].set == add_text)
            free((void *)((struct br_strings *)(void *)((char *)settings + option_rows[i].member))
                     ->items);
}
