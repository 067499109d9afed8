/* What became of one item, and of a whole job. The members mirror the JSON report. */
#ifndef BATCHRUN_OUTCOME_H
#define BATCHRUN_OUTCOME_H

#include <batchrun/combine.h>

#include <time.h>

enum {
    BR_ABSENT = -1,
    BR_MAX_FORMATS = 16,
    BR_SHOWN_EXTENSIONS = 4,
    BR_MAX_SHARDS = 1000000,
    BR_REPORT_VERSION = 1
};

struct br_strings {
    const char *const *items;
    size_t count;
};

struct br_shard {
    unsigned number; /**< From 0 or from 1: it is taken modulo `count`. */
    unsigned count;  /**< 0 for a whole job. */
};

/** Where a member does not apply, a string is NULL and an int64_t is BR_ABSENT. */
struct br_outcome {
    uint64_t index; /**< The item's place in the input, from 0. */
    const char *item;
    bool resumed;   /**< Carried over from an earlier run. */
    bool unchecked; /**< It was only read, since no reader knows its format. */
    bool unchanged; /**< The server said that the saved file is still current. */
    unsigned attempts;
    uint64_t elapsed_ns;

    const struct br_error *error; /**< The first problem; NULL when the item is good. */
    uint64_t problem_count;
    size_t kept_problems; /**< How many of them `problems` holds. */
    struct br_error **problems;

    const char *format;
    int64_t bytes, records, header_line;
    char delimiter; /**< 0 unless it is a table. */
    char decimal;   /**< This and the next three say how a table was read, where they applied. */
    const char *sheet, *quote, *date_order;
    int64_t footer_rows;
    const char *digest;
    int64_t status;     /**< Of the last HTTP reply. */
    const char *reply;  /**< The start of the reply to a post. */
    const char *picked; /**< A JSON object of the values that were picked. */
    const char *saved;
    const char *output;   /**< The file that its command has made. */
    int64_t exit, signal; /**< How its command ended. */
    const char *moved;    /**< Where the file is now. */
    const char *planned;  /**< In a dry run: what would be done, a line for each action. */

    const char *json; /**< Its entry in the report; not terminated. */
    size_t json_length;
};

/** Why a run did not reach its end. */
enum br_stop {
    BR_NOT_STOPPED,
    BR_STOPPED_BY_FAILURES,
    BR_STOPPED_BY_WINNER, /**< In the modes "any" and "race". */
    BR_STOPPED_BY_SOURCE, /**< One broke off, or a shard is missing. The others were read. */
    BR_STOPPED_BY_DEADLINE,
    BR_STOPPED_BY_SIGNAL,
    BR_STOPPED_BY_ERROR, /**< Such as a full disk. */
};

/** How many unchecked items have one extension. */
struct br_extension_count {
    char extension[16]; /**< With its dot, in lower case; empty for names that have none. */
    uint64_t count;
};

struct br_summary {
    uint64_t good, failed, skipped, resumed;
    uint64_t unchecked; /**< Those among `good` that were only read. */
    /** The commonest extensions of those, the commonest first. The rest have a count of 0. */
    struct br_extension_count unchecked_extensions[BR_SHOWN_EXTENSIONS];
    uint64_t expected; /**< How many items there are in all; 0 while that is unknown. */
    bool complete;     /**< Every item ran to its end. */
    enum br_stop stopped;
    enum br_decision decision; /**< By the job's mode. */
    uint64_t codes[BR_CODE_COUNT];
    uint64_t formats[BR_MAX_FORMATS]; /**< Items checked, by the index of br_format_name(). */
    unsigned limit, peak;
    time_t started;
    uint64_t elapsed_ns;
    struct br_shard shard;
    char job[17];              /**< The same for every run of the same job. */
    char trace_id[33];         /**< Different for each run. */
    struct br_strings reports; /**< Their paths, with the shard's number. */
    bool reported;             /**< Every report was written. */
    bool moves_sources;        /**< The items are records, and their files are to be moved. */
    uint64_t moved_files;      /**< How many of those were. */
};

#endif
