/*
 * A random week in the life of a nightly import. week_files.c is the partner who changes the
 * files, week_api.c the server, and week_judge.c what the user may expect. None of them knows what
 * a journal holds. tests/cli/weeks_test.c runs the nights.
 */
#ifndef TESTS_SUPPORT_WEEK_H
#define TESTS_SUPPORT_WEEK_H

#include "support/cli.h"

enum { MOST_IDS = 256, MOST_ROWS = 24, MOST_FILES = 32, MOST_SHARDS = 2, JOBS = 2 };

/** Both the schema and the server refuse a row with the bad value. */
enum { GOOD_VALUES = 3, BAD_VALUE = GOOD_VALUES, VALUES, NO_VALUE = -1 };

struct row {
    int id, value;
};

struct rows {
    struct row at[MOST_ROWS];
    int count;
};

enum verdict { UNREPORTED, SENT, CARRIED, UNCONFIRMED, DUPLICATE, REFUSED };

/** A name, and what is or was under it. */
struct file {
    const char *path;
    struct rows rows;
    bool exists, was_rejected;
    unsigned writes, replacements;    /**< A replacement is a write with another day's rows. */
    enum verdict verdicts[MOST_ROWS]; /**< Of the last night that read it. */
};

/** What one job has seen of one file. */
struct reading {
    struct rows rows, sent; /**< `sent` surely went from this file, since it last lost a row. */
    struct rows good;
    unsigned writes, replacements;
    bool all_good, maybe_all_good;
    unsigned char asked[MOST_IDS][VALUES], credited[MOST_IDS][VALUES];
};

/** The story of one row at one destination. */
struct tally {
    int stored;  /**< How often the server took it. */
    int settled; /**< How many of those leave no excuse for sending it again. */
    int asked, resends;
    int owed; /**< How many separate things with these values were reported as good. */
    bool refused, in_doubt;
};

struct job {
    char name;
    struct tally tallies[MOST_IDS][VALUES];
    int held[MOST_IDS], last_offered[MOST_IDS]; /**< Values, by id. */
    struct reading readings[MOST_FILES];
    bool has_run[1 + MOST_SHARDS];
    bool was_killed, keyed, ran_without_key;
};

struct week {
    unsigned seed;
    struct random random;
    struct br_buf story;

    enum method { POST, PATCH, PUT, DELETE } method;
    enum repeats { REPEATS_FAIL, REPEATS_SKIP, REPEATS_SEND } repeats;
    enum { NO_KEY, KEY, KEY_LATER } key;
    enum { CSV, JSON_LINES, WHOLE_FILES } form;
    bool plain; /**< It uses only what the first release had. */
    bool inbox, each, bisect;
    int shards, batch;

    struct job jobs[JOBS];
    struct file files[MOST_FILES]; /**< The first is hidden, and holds rejects. */
    int file_count, id_count;
    bool value_first;
};

/** One command, or one for each shard. */
struct night {
    struct job *job;
    struct file *files[MOST_FILES]; /**< In input order. */
    int file_count;
    const char *options;
    bool whole_folder, moves, resumes, faults, cut_short;
    int kill_at; /**< The number of the request that the kill comes with, or 0. */
    int requests;
};

static inline int pick(struct week *week, int bound) {
    return (int)random_below(&week->random, bound);
}

static inline bool one_in(struct week *week, int odds) {
    return pick(week, odds) == 0;
}

static inline struct tally *tally_of(struct job *job, struct row row) {
    return &job->tallies[row.id][row.value];
}

/** Adds a line to the story that a failure prints. */
#define tell(week, ...)                                                                            \
    (br__buf_printf(&(week)->story, __VA_ARGS__), br__buf_add_text(&(week)->story, "\n"))

/* week_files.c */

const char *week_extension(const struct week *week);
const char *row_name(struct row row);
int count_row(const struct rows *rows, struct row row);

/** Adds the rows in a file's or a request's text, however they are written. Any thread. */
void parse_rows(struct rows *rows, const char *text);

/** Saves them with any quoting and line ends. */
void save_rows(struct week *week, const char *path, const struct rows *rows);
void save_file(struct week *week, struct file *file);
void add_file(struct week *week);
void change_files(struct week *week);

/* week_api.c */

/** Returns the server's address. */
const char *api_start(struct week *week);

/** Runs a command that ends in batchrun's options, and serves it as the night says. */
struct run api_serve(struct night *night, const char *command);

/* week_judge.c */

/** Notes what the user asks for by starting this night. */
void judge_start(struct week *week, struct night *night);

/** Notes that the job has --key from now on. */
void judge_new_key(struct week *week, struct job *job);

/** Both fail the test if a promise was broken. */
void judge_server(struct week *week, struct night *night);
void judge_verdicts(struct week *week, struct night *night);

/** Fails the test unless the server has all of a file that went to done/. */
void judge_done(struct week *week, struct job *job, struct file *file);

/** Prints the story, and fails the test. */
BR_PRINTF(2, 3) void fail_week(struct week *week, const char *format, ...);

#endif
