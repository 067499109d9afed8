/* The one table of options. The parser, job files, --help and hints are all made from it. */
#ifndef CMD_OPTIONS_H
#define CMD_OPTIONS_H

#include <batchrun.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

struct settings {
    struct br_job_options job;
    bool quiet, no_progress, help, help_all, version;
    uint64_t progress_ms;
    const char *job_folder; /**< NULL unless a job file has changed the working folder. */
    struct kept_text *texts;
};

#define JOB(name) .member = offsetof(struct settings, job.name)
#define OWN(name) .member = offsetof(struct settings, name)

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
    bool is_only_for_command_line; /**< It is no key of a job file. */
};

extern const struct option_row option_rows[];
extern const size_t option_row_count;

/** The operands, as a job file names them. It is not in the table. */
extern const struct option_row sources_row;

/** By its name or its alias; NULL if there is none. */
const struct option_row *option_named(const char *name);

/** The name that `typed` may be a mistyping or the start of, or NULL. */
const char *closest_option(const char *typed, size_t length);

bool option_takes_path(const struct option_row *row);
bool option_takes_address(const struct option_row *row);
bool option_takes_header(const struct option_row *row);

/** The end of `text` that is a path, as in "GLOB=FILE" and "@FILE". NULL if it holds none. */
const char *option_path_in(const struct option_row *row, const char *text);

/** The strings stay in `argv`. Release `settings` even on error. */
struct br_error *settings_parse(struct settings *settings, int argc, char **argv);
void settings_release(struct settings *settings);

#endif
