/* Any job that the command can run. The options are the command's, by the same names. */
#ifndef BATCHRUN_JOB_H
#define BATCHRUN_JOB_H

#include <batchrun/outcome.h>
#include <batchrun/read.h>
#include <batchrun/secret.h>
#include <batchrun/signal.h>
#include <batchrun/step.h>

struct br_job;

#define BR_DEFAULT_REPORT "batchrun-report.json"

/** What becomes of an item that is equal to one which was posted in another delivery. */
enum br_repeats { BR_REPEATS_FAIL, BR_REPEATS_SKIP, BR_REPEATS_SEND };

/** All zero is the default, except that a job needs a source. Everything is copied. */
struct br_job_options {
    struct br_strings sources; /**< Folders, files, URLs, or "-" for standard input. */
    struct br_strings lists;   /**< Files that name an item on each line, or "-". */
    bool null_separated;       /**< In lists that are read and written. */
    struct br_strings include, exclude;
    bool hidden;
    uint64_t min_age_ms;
    bool allow_empty;
    bool records;
    const char *at, *next;
    const char *page; /**< "NAME=/pointer", "NAME=last:/pointer", "NAME=number" or "NAME=offset". */
    struct br_strings source_headers; /**< As `headers`, for the pages. */
    struct br_shard shard;
    bool merge; /**< The sources are the JSON reports of shards. */

    unsigned limit;
    enum br_mode mode;
    size_t max_failures;
    uint64_t timeout_ms, deadline_ms;
    bool dry_run;
    bool has_retries; /**< Else requests get 3 and commands none. */
    unsigned retries;
    uint64_t retry_delay_ms; /**< 0: 300 ms. */
    uint64_t interval_ns;    /**< The least time between the starts of requests or commands. */

    struct br_strings headers;  /**< Each "Name: value", or "@file" with one on each line. */
    struct br_secrets secrets;  /**< For the stand-ins in addresses and headers. */
    const char *accept;         /**< The good statuses, such as "200-299,404". */
    const char *header_command; /**< A script that prints more headers. */
    const char *cacert, *cert, *cert_key;
    bool netrc;
    bool insecure;
    unsigned per_host;
    const char *save, *save_as;

    bool check;
    struct br_read_options read;
    struct br_strings formats;     /**< Each "NAME" or "GLOB=NAME". */
    struct br_strings encodings;   /**< The same. */
    struct br_strings schemas;     /**< Each "FILE" or "GLOB=FILE". */
    struct br_strings schema_maps; /**< Each "URI=PATH". */
    bool no_format_check;
    const char *checksums, *hash;

    struct br_strings command; /**< The program and its arguments. Its output goes to 1 and 2. */
    const char *shell;
    bool keep_order;
    bool worker;                 /**< The command keeps running, and gets a line for each item. */
    const char *output;          /**< A template for the file that the command writes to {out}. */
    struct br_strings depends;   /**< Files whose change makes a resumed run repeat every item. */
    struct br_step_options step; /**< A function of yours, in place of a command. */

    const char *post, *method;
    struct br_strings expect; /**< Each "/pointer=value" or "!/pointer". */
    bool idempotency_key, resend;
    enum br_repeats repeats;
    const char *key;    /**< The fields that a record is known by, with commas between them. */
    const char *stored; /**< Unconfirmed items that the server has. They become good. */

    const char *get;         /**< The address to look each record up at. */
    const char *body;        /**< A JSON template, or "@file". */
    struct br_strings form;  /**< Each "NAME=VALUE". */
    const char *batch_as;    /**< A JSON template that holds "{records}", or "lines". */
    const char *each;        /**< The pointer of the reply's array of results. */
    const char *match;       /**< "SENT_POINTER=RESULT_POINTER". */
    unsigned batch;          /**< The most items for one request or command; 0: no batches. */
    bool bisect;             /**< A batch that fails has no effect, so it may be halved. */
    struct br_strings picks; /**< Each "NAME=POINTER". */
    const char *results_to;

    const char *job_file; /**< Where the options came from. It is not read, and is never an item. */

    bool resume, restart;
    const char *journal;

    const char *move_good, *move_failed;
    const char *good_to, *failed_to;
    struct br_strings reports; /**< None by default. "-" is standard output. */
    const char *trace;         /**< It takes the runtime's hooks until the job is freed. */
    bool reports_are_default;  /**< One that is named as a source is passed over, not refused. */

    bool count_ahead;         /**< Go over the sources twice in a long run, to set `expected`. */
    struct br_signal *signal; /**< Stops the run. The reports are still written. */
    struct br_signal *hurry;  /**< After `signal`, skips the waiting for commands and replies. */

    /** These are optional, run on the loop thread and borrow their argument. Once for each item: */
    void (*on_outcome)(const struct br_outcome *outcome, void *user);
    /** Something that the user should know. The only one that may fire inside br_job_start(). */
    void (*on_notice)(const char *text, void *user);
    /** Commands' output starts or stops being printed; meanwhile, print nothing yourself. */
    void (*on_printing)(bool printing, void *user);
    void *user;
};

/**
 * Checks the options, sources and outputs, which may block briefly, and starts the job.
 * An error means that nothing ran. Otherwise you br_job_free() *out.
 */
struct br_error *br_job_start(struct br_runtime *runtime, const struct br_job_options *options,
                              struct br_job **out);

/**
 * Settles after the reports are written. Failed items do not reject it. It is rejected with
 * BR_USAGE if there were no items, and with another code if the run itself failed.
 */
struct br_promise *br_job_done(struct br_job *job);

/** The counts so far, or the final ones. Borrowed from the job. */
const struct br_summary *br_job_summary(struct br_job *job);

/**
 * The item that has been worked on for longest, or NULL if there is none now. Sets *elapsed_ns.
 * The name is borrowed until you return to the loop.
 */
const char *br_job_longest_running(struct br_job *job, uint64_t *elapsed_ns);

/** Only once br_job_done() has settled. Accepts NULL. */
void br_job_free(struct br_job *job);

#endif
