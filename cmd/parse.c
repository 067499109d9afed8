/* Turns the command line into settings, through getopt_long() and the option table. */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "job_file.h"
#include "text.h"
#include "values.h"

enum { MOST_OPTIONS = 128, FIRST_ROW = 256, OPERAND = 1 };

struct grammar {
    struct option longs[MOST_OPTIONS];
    char shorts[MOST_OPTIONS];
    enum mention mentions[MOST_OPTIONS]; /* by row */
};

static void build_grammar(struct grammar *grammar) {
    /* "-" hands over operands in order, and ":" tells a missing argument from an unknown option. */
    *grammar = (struct grammar){.shorts = "-:"};
    struct option *next = grammar->longs;
    char *letters = grammar->shorts + 2;
    for (size_t i = 0; i < option_row_count; i++) {
        const struct option_row *row = &option_rows[i];
        int takes = row->argument ? required_argument : optional_argument;
        *next++ = (struct option){row->name, takes, NULL, FIRST_ROW + (int)i};
        if (row->alias)
            *next++ = (struct option){row->alias, takes, NULL, FIRST_ROW + (int)i};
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

static struct br_error *refuse_unknown(const char *word) {
    int length = (int)strcspn(word, "=");
    const char *typed = word + strspn(word, "-");
    const struct option_row *denied =
        strncmp(word, "--no-", strlen("--no-")) == 0 ? option_named(word + strlen("--no-")) : NULL;
    if (denied && !denied->argument)
        return br_error_new(BR_USAGE,
                            "unknown option '%s'; to turn off a job file's flag, write --%s=false",
                            word, denied->name);
    const char *closest = closest_option(typed, (size_t)(word + length - typed));
    if (closest)
        return br_error_new(BR_USAGE, "unknown option '%.*s'; did you mean '--%s'?", length, word,
                            closest);
    return br_error_new(BR_USAGE, "unknown option '%.*s'; --help-all lists them", length, word);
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

/* `value` is what follows "=", or NULL. */
static struct br_error *apply_flag(struct settings *settings, const struct option_row *row,
                                   enum mention *mention, const char *value) {
    bool is_off = value && strcmp(value, "false") == 0;
    if (value && !is_off && strcmp(value, "true") != 0)
        return br_error_new(BR_USAGE, "--%s takes no value but true or false", row->name);
    if (*mention == (is_off ? GIVEN : TURNED_OFF))
        return br_error_new(BR_USAGE, "--%s is given as both true and false", row->name);
    *mention = is_off ? TURNED_OFF : GIVEN;
    return is_off ? NULL : row->set(option_member(settings, row), NULL);
}

/* `words` starts with the one that getopt_long() has made `code` of. */
static struct br_error *apply(struct settings *settings, struct grammar *grammar, int code,
                              char *const *words) {
    const char *word = words[0];
    if (code == OPERAND)
        return br_error_wrap(add_text(&settings->job.sources, optarg), "a source");
    const struct option_row *row = row_of(code == ':' ? optopt : code);
    if (!row || is_abbreviated(row, word))
        return refuse_unknown(word);
    enum mention *mention = &grammar->mentions[row - option_rows];
    if (!row->argument)
        return apply_flag(settings, row, mention, code >= FIRST_ROW ? optarg : NULL);
    if (code == ':')
        return br_error_new(BR_USAGE, "--%s needs a value: --%s %s", row->name, row->name,
                            row->argument);
    if (is_next_option(optarg, words[1]))
        return br_error_new(BR_USAGE, "--%s needs a value; if '%s' is one, write --%s=%s",
                            row->name, optarg, row->name, optarg);
    *mention = GIVEN;
    return br_error_wrap(row->set(option_member(settings, row), optarg), "--%s", row->name);
}

static struct br_error *fall_back_on_input(struct br_job_options *job) {
    /* Under cron the input is empty, and a job that forgot its sources would look idle for ever. */
    if (job->job_file)
        return br_error_new(BR_USAGE, "the job file has no 'sources', and none are given; "
                                      "from = \"-\" takes items from standard input");
    if (isatty(STDIN_FILENO))
        return br_error_new(BR_USAGE, "name a folder or file to check; --help shows examples");
    return add_text(&job->lists, "-");
}

static struct br_error *fill_defaults(struct br_job_options *job) {
    struct br_error *err = NULL;
    if (!job->sources.count && !job->lists.count && !job->checksums && !job->merge && !job->stored)
        err = fall_back_on_input(job);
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
        if (err || settings->help || settings->help_all || settings->version)
            return err;
    }
    if (optind == argc && *words)
        return br_error_new(BR_USAGE, "no command follows '--'");
    struct br_error *err = NULL;
    for (int i = optind; !err && i < argc; i++)
        err = append_text(&settings->job.command, argv[i]);
    if (!err && settings->job.job_file)
        err = job_file_apply(settings, grammar.mentions);
    if (!err && settings->progress_ms && settings->no_progress)
        err = br_error_new(BR_USAGE, "--progress and --no-progress contradict each other");
    return err ? err : fill_defaults(&settings->job);
}

void settings_release(struct settings *settings) {
    release_texts(settings);
    free((void *)settings->job.sources.items);
    free((void *)settings->job.command.items);
    free((void *)settings->job.secrets.items);
    for (size_t i = 0; i < option_row_count; i++) {
        if (option_rows[i].set != add_text)
            continue;
        const struct br_strings *list = option_member(settings, &option_rows[i]);
        free((void *)list->items);
    }
}
