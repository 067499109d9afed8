/* The man page, and the same reference in Markdown. */
#include <stdio.h>

#include "manual.h"

static const char placement[] = "Options may stand before or after the sources, and are never "
                                "abbreviated. Everything after -- is the command.";

static const struct {
    const char *names, *meaning;
} variables[] = {
    {"NO_COLOR", "turns colour off"},
    {"TMPDIR", "holds large bodies that wait for their check, and all temporary files when no "
               "output is a file"},
    {"XDG_STATE_HOME",
     "holds the notes that lead a post to its journal; by default ~/.local/state"},
    {"CURL_CA_BUNDLE, SSL_CERT_FILE", "the certificates to trust, unless --cacert names them"},
    {"NETRC", "the file that --netrc reads"},
    {"TRACEPARENT", "the W3C trace that the run joins"},
    {"http_proxy, https_proxy, all_proxy, no_proxy", "proxies for requests, as libcurl reads them"},
    {"BATCHRUN_ITEM, BATCHRUN_INDEX, BATCHRUN_ATTEMPT", "set for each command, as is TRACEPARENT"},
    {"BATCHRUN_WORKER", "set to 1 for a worker, in place of those"},
};

/* The escapes keep dashes and quotes fit to be copied into a shell. */
static void print_roff_line(const char *text) {
    fputs("\\&", stdout);
    for (; *text; text++) {
        if (*text == '-')
            fputs("\\-", stdout);
        else if (*text == '\'')
            fputs("\\(aq", stdout);
        else if (*text == '\\')
            fputs("\\e", stdout);
        else
            putchar(*text);
    }
    putchar('\n');
}

static void print_man_option(const struct option_row *row) {
    if (row->section)
        printf(".SS %s\n", row->section);
    puts(".TP");
    print_spellings(row, "\\fB", "\\fR", ", ", "-");
    if (row->argument)
        printf(" \\fI%s\\fR", row->argument);
    putchar('\n');
    print_roff_line(option_help(row));
}

void print_man_page(void) {
    puts(".TH BATCHRUN 1 \"\" \"batchrun " BR_VERSION "\" \"User Commands\"\n.nh\n.ad l\n"
         ".SH NAME\nbatchrun \\- run one job over many files, URLs or records\n"
         ".SH SYNOPSIS\n.B batchrun");
    print_roff_line(help_usage);
    puts(".SH DESCRIPTION");
    print_roff_line(help_purpose);
    for (const char *const *note = help_notes; *note; note++) {
        puts(".PP");
        print_roff_line(*note);
    }
    puts(".SH OPTIONS");
    print_roff_line(placement);
    for (size_t i = 0; i < option_row_count; i++)
        print_man_option(&option_rows[i]);
    puts(".SH ENVIRONMENT");
    for (size_t i = 0; i < COUNT(variables); i++) {
        printf(".TP\n.B %s\n", variables[i].names);
        print_roff_line(variables[i].meaning);
    }
    puts(".SH EXAMPLES\n.nf");
    for (const char *const *example = help_examples; *example; example++)
        print_roff_line(*example);
    puts(".fi\n.SH SEE ALSO\nThe guides and the reference in the docs folder of the source, "
         "or in /usr/share/doc/batchrun/docs.");
}

static void print_markdown(const char *text, const char *after) {
    print_escaped(text, "\\*|<[$");
    fputs(after, stdout);
}

static void print_table_row(const struct option_row *row) {
    if (row->section)
        printf("\n## %s\n\n| Option | Value | Meaning |\n|---|---|---|\n", row->section);
    fputs("| ", stdout);
    print_spellings(row, "`", "`", ", ", "");
    if (row->argument)
        printf(" | `%s` | ", row->argument);
    else
        fputs(" | | ", stdout);
    print_markdown(option_help(row), " |\n");
}

void print_reference(void) {
    printf("<!-- `make docs` writes this page from cmd/options.c and cmd/help.c. -->\n"
           "# Options\n\n```text\nbatchrun %s\n```\n\n",
           help_usage);
    print_markdown(placement, "\n");
    for (const char *const *note = help_notes; *note; note++) {
        putchar('\n');
        print_markdown(*note, "\n");
    }
    for (size_t i = 0; i < option_row_count; i++)
        print_table_row(&option_rows[i]);
    puts("\n## Environment\n\n| Variable | Meaning |\n|---|---|");
    for (size_t i = 0; i < COUNT(variables); i++)
        printf("| `%s` | %s |\n", variables[i].names, variables[i].meaning);
    puts("\n## Examples\n\n```sh");
    for (const char *const *example = help_examples; *example; example++)
        puts(*example);
    puts("```");
}
