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

/** Stores the argument in `member`; a flag ignores it. An error says what was expected. */
typedef struct br_error *setter(void *member, const char *text);

/** What a value is, which decides how a job file fills it in and where its path starts. */
enum argument_kind {
    PLAIN_VALUE,
    A_PATH,
    PAIR_WITH_PATH, /**< As in "GLOB=FILE". */
    PATH_TEMPLATE,  /**< It starts from the job's folder, like the items that fill it. */
    AN_ADDRESS,
    A_HEADER,     /**< Or "@FILE". */
    TEXT_OR_FILE, /**< The text itself, or "@FILE". */
};

struct option_row {
    const char *section; /**< Starts a new part of the help. */
    const char *name, *alias;
    const char *letters;
    const char *argument;                /**< Its name in the help; NULL for a flag. */
    const char *choices;                 /**< For completion, separated by spaces. */
    const char *(*choice)(size_t index); /**< Or the library's own, which then end the help. */
    setter *set;
    size_t member; /**< The offset in struct settings. */
    enum argument_kind holds;
    const char *help;
    bool is_only_for_command_line; /**< It is no key of a job file. */
};

extern const struct option_row option_rows[];
extern const size_t option_row_count;

/** What the command line says of an option. "--flag=false" turns off a job file's flag. */
enum mention { NOT_GIVEN, GIVEN, TURNED_OFF };

/** The operands, as a job file names them. It is not in the table. */
extern const struct option_row sources_row;

/** By its name or its alias; NULL if there is none. */
const struct option_row *option_named(const char *name);

/** The name that `typed` may be a mistyping or the start of, or NULL. */
const char *closest_option(const char *typed, size_t length);

/** Where the settings keep the option's value. */
static inline void *option_member(struct settings *settings, const struct option_row *row) {
    return (char *)settings + row->member;
}

/** The end of `text` that is a path, as in "GLOB=FILE" and "@FILE". NULL if it holds none. */
const char *option_path_in(const struct option_row *row, const char *text);

/** The strings stay in `argv`. Release `settings` even on error. */
struct br_error *settings_parse(struct settings *settings, int argc, char **argv);
void settings_release(struct settings *settings);

#endif
