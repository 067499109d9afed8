#include <stdio.h>
#include <string.h>

#include "options.h"

enum { HELP_COLUMN = 26, WIDTH = 80 };

static const char introduction[] =
    "Usage: batchrun [OPTION]... [FOLDER | FILE | URL | -]... [-- COMMAND...]\n"
    "\n"
    "Runs one job over many files or URLs, N at a time. A bad item never stops the\n"
    "rest: each ends as good or failed, and both lists go into a report.\n"
    "\n"
    "Examples:\n"
    "  batchrun --limit 4 inbox/\n"
    "  batchrun inbox/ --min-age 5m --move-good done/ --move-failed rejected/\n"
    "  batchrun orders.csv --schema order.json\n"
    "  batchrun --checksums SHA256SUMS\n"
    "  batchrun --limit 32 --from urls.txt --save downloads/\n"
    "  batchrun photos/ --include '*.png' -- convert {} {.}.webp\n"
    "  find . -name '*.json' -print0 | batchrun -0 --report -\n"
    "  zcat orders.jsonl.gz | batchrun --format jsonl -\n";

static const char ending[] =
    "\nIn a command, {} is the item, {.} drops its extension, {/} is its base name,\n"
    "{//} its folder, {rel} its path below the source and {#} its number.\n"
    "\nTIME is such as 250ms, 30s, 5m or 2h, and SIZE such as 64K, 10M or 2G.\n"
    "\n"
    "Exit status: 0 all good, 1 some failed, 2 nothing ran, 3 the run could not\n"
    "finish, 130 SIGINT, 141 closed standard output, 143 SIGTERM.\n";

static void print_wrapped(const char *text, int column) {
    while (*text) {
        int length = (int)strcspn(text, " ");
        if (column + 1 + length >= WIDTH) {
            putchar('\n');
            column = 0;
        }
        int gap = column < HELP_COLUMN ? HELP_COLUMN - column : 1;
        column += printf("%*s%.*s", gap, "", length, text);
        text += length + (text[length] == ' ');
    }
    putchar('\n');
}

static void print_row(const struct option_row *row) {
    if (row->section)
        printf("\n%s:\n", row->section);
    int column = printf("  ");
    for (const char *letter = row->letters; letter && *letter; letter++)
        column += printf("-%c, ", *letter);
    if (row->alias)
        column += printf("--%s, ", row->alias);
    column +=
        printf("--%s%s%s", row->name, row->argument ? " " : "", row->argument ? row->argument : "");
    if (column + 2 > HELP_COLUMN) {
        putchar('\n');
        column = 0;
    }
    print_wrapped(row->help, column);
}

void print_help(void) {
    fputs(introduction, stdout);
    for (size_t i = 0; i < option_row_count; i++)
        print_row(&option_rows[i]);
    fputs(ending, stdout);
}
