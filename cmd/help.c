#include "help.h"

#include <stdio.h>
#include <string.h>

enum { HELP_COLUMN = 26, WIDTH = 80, COMMON_EXAMPLES = 5 };

/* In the order in which a job is described: its items, what is done, how fast, and its results. */
static const char *const common_options[] = {
    "from",     "include", "records",   "schema",    "save",        "post",
    "header",   "limit",   "rate",      "timeout",   "dry-run",     "resume",
    "job-file", "report",  "failed-to", "move-good", "move-failed", "quiet"};

const char help_usage[] = "[OPTION]... [FOLDER | FILE | URL | -]... [-- COMMAND...]";

const char help_purpose[] =
    "Runs one job over many files, URLs or records, N at a time. A bad item never stops the rest: "
    "each ends as good or failed, and both lists go into a report.";

const char *const help_examples[] = {
    "batchrun --limit 4 inbox/",
    "batchrun orders.csv --schema order.json",
    "batchrun --limit 32 --from urls.txt --save downloads/",
    "batchrun photos/ --include '*.png' -- convert {} {.}.webp",
    "batchrun --records orders.csv --post https://api.example.org/orders",
    "batchrun inbox/ --min-age 5m --move-good done/ --move-failed rejected/",
    "batchrun --checksums SHA256SUMS",
    "find . -name '*.json' -print0 | batchrun -0 --report -",
    "zcat orders.jsonl.gz | batchrun --format jsonl -",
    NULL,
};

const char *const help_notes[] = {
    "In a command, {} is the item, {.} drops its extension, {/} is its base name, {//} its folder, "
    "{rel} its path below the source and {#} its number. With --records, {name} is a field.",
    "TIME is such as 250ms, 30s, 5m or 2h, and SIZE such as 64K, 10M or 2G.",
    "With no source, items are read from standard input, one on each line.",
    "A report's extension picks its form: .json, .jsonl, .csv, .xml (JUnit), .prom (Prometheus) or "
    ".html. Its name may hold {date} and {time}.",
    "Exit status: 0 all good, 1 some failed, 2 nothing ran, 3 the run could not finish, "
    "129 SIGHUP, 130 SIGINT, 141 closed standard output, 143 SIGTERM.",
    NULL,
};

const char *option_choices(const struct option_row *row) {
    static char names[256];
    for (size_t i = 0, length = 0; row->choice && row->choice(i); i++)
        length += (size_t)snprintf(names + length, sizeof names - length, "%s%s", i ? " " : "",
                                   row->choice(i));
    return row->choice ? names : row->choices;
}

const char *option_help(const struct option_row *row) {
    static char text[512];
    size_t length = (size_t)snprintf(text, sizeof text, "%s", row->help);
    for (size_t i = 0; row->choice && row->choice(i); i++) {
        const char *separator = row->choice(i + 1) ? ", " : " or ";
        length += (size_t)snprintf(text + length, sizeof text - length, "%s%s", i ? separator : " ",
                                   row->choice(i));
    }
    return text;
}

size_t option_spellings(const struct option_row *row, struct spelling all[MOST_SPELLINGS]) {
    size_t count = 0;
    for (const char *letter = row->letters; letter && *letter; letter++)
        snprintf(all[count++].text, sizeof all->text, "-%c", *letter);
    if (row->alias)
        snprintf(all[count++].text, sizeof all->text, "--%s", row->alias);
    snprintf(all[count++].text, sizeof all->text, "--%s", row->name);
    return count;
}

static void print_wrapped(const char *text, int column, int indent) {
    while (*text) {
        int length = (int)strcspn(text, " ");
        if (column + 1 + length >= WIDTH) {
            putchar('\n');
            column = 0;
        }
        int gap = column <= indent ? indent - column : 1;
        column += printf("%*s%.*s", gap, "", length, text);
        text += length + (text[length] == ' ');
    }
    putchar('\n');
}

static void print_row(const struct option_row *row) {
    struct spelling spellings[MOST_SPELLINGS];
    int column = 0;
    for (size_t i = 0, count = option_spellings(row, spellings); i < count; i++)
        column += printf("%s%s", i ? ", " : "  ", spellings[i].text);
    if (row->argument)
        column += printf(" %s", row->argument);
    if (column + 2 > HELP_COLUMN) {
        putchar('\n');
        column = 0;
    }
    print_wrapped(option_help(row), column, HELP_COLUMN);
}

static void print_opening(size_t most_examples) {
    printf("Usage: batchrun %s\n\n", help_usage);
    print_wrapped(help_purpose, 0, 0);
    puts("\nExamples:");
    for (size_t i = 0; i < most_examples && help_examples[i]; i++)
        printf("  %s\n", help_examples[i]);
}

/* One line, with the first letter only, and the help up to where its details begin. */
static void print_short_row(const struct option_row *row) {
    int column = printf("  ");
    if (row->letters)
        column += printf("-%c, ", row->letters[0]);
    column += printf("--%s %s", row->name, row->argument ? row->argument : "");
    printf("%*s%.*s\n", HELP_COLUMN - column, "", (int)strcspn(row->help, ";"), row->help);
}

void print_short_help(void) {
    print_opening(COMMON_EXAMPLES);
    puts("\nCommon options:");
    for (size_t i = 0; i < COUNT(common_options); i++)
        for (size_t row = 0; row < option_row_count; row++)
            if (strcmp(option_rows[row].name, common_options[i]) == 0)
                print_short_row(&option_rows[row]);
    puts("\nExit status: 0 all good, 1 some failed, 2 nothing ran, 3 could not finish.\n"
         "For every option, see batchrun --help-all or man batchrun.");
}

void print_help(void) {
    print_opening(SIZE_MAX);
    for (size_t i = 0; i < option_row_count; i++) {
        if (option_rows[i].section)
            printf("\n%s:\n", option_rows[i].section);
        print_row(&option_rows[i]);
    }
    for (const char *const *note = help_notes; *note; note++) {
        putchar('\n');
        print_wrapped(*note, 0, 0);
    }
}
