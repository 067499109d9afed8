/* The one table of options. The parser, --help and the hint for a typo are all made from it. */
#ifndef CMD_OPTIONS_H
#define CMD_OPTIONS_H

#include <batchrun.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

struct settings {
    struct br_job_options job;
    bool quiet, no_progress, help, version;
};

/** Stores the option's argument, NULL for a flag, in `member`. An error says what was expected. */
typedef struct br_error *setter(void *member, const char *text);

struct option_row {
    const char *section; /**< Starts a new part of the help. */
    const char *name, *alias;
    const char *letters;
    const char *argument;                /**< Its name in the help; NULL for a flag. */
    const char *choices;                 /**< For completion, separated by spaces. */
    const char *(*choice)(size_t index); /**< Or the library's own, which then end the help. */
    setter *set;
    size_t member; /**< The offset in struct settings. */
    const char *help;
};

extern const struct option_row option_rows[];
extern const size_t option_row_count;

/** The strings stay in `argv`. Release `settings` even on error. */
struct br_error *settings_parse(struct settings *settings, int argc, char **argv);
void settings_release(struct settings *settings);

#endif
