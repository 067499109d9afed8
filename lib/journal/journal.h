/*
 * The file that lets a run go on from earlier ones: a header, then intents and outcomes as they
 * happen. journal.c writes it, replay.c reads it, and compact.c rewrites it.
 */
#ifndef BR_JOURNAL_JOURNAL_H
#define BR_JOURNAL_JOURNAL_H

#include <batchrun/workers.h>

#include <pthread.h>

#include "config/settings.h"
#include "journal/post/sends.h"
#include "journal/post/siblings.h"

enum { BR_JOURNAL_VERSION = 2 };

struct br_journal_header {
    char kind[16];
    /** A fingerprint of what is done to items. For posts, only of the entries from format 1. */
    uint64_t action;
    uint64_t checks;      /**< One of how they are checked. */
    uint64_t id;          /**< Random, and kept for as long as the journal is resumed. */
    unsigned shard_count; /**< Of the run that began it. */
    char old_end;         /**< How the last run under format 1 ended, or '-'. */
};

/** Zero it to start. */
struct br_journal {
    const char *path; /**< NULL if the job has no journal. */
    const struct br_journal_settings *settings;
    struct br_mirror *mirror; /**< Borrowed. Where its downloads are, if it has any. */
    int fd;
    uint64_t file_id; /**< Of the file that was opened. A rewriting makes another. */
    bool is_open, is_read_only;
    bool exists;  /**< It was there before this run, whatever it holds. */
    long version; /**< 0 if its header is damaged. */
    struct br_journal_header header;
    size_t header_length;

    /* What has been read of it. The feed's thread has this while the job runs. */
    struct br_journal_index index;
    struct br_sends sends;
    struct br_siblings siblings;
    bool old_entries_are_ours;   /**< Those of format 1 went to this run's destination. */
    bool old_files_are_by_place; /**< They know a file by its resolved path. */
    char shard_rule;             /**< How this run picks a record's shard. */
    uint64_t read_to, lines_read;
    struct br_buf reserved; /* the reservations of the last run, if it died */
    bool has_begun;
    struct br_key last_boot;      /**< Of the last run. */
    struct br_journal_line ended; /**< The last run's end; its type is 0 if it died. */
    uint64_t begun_at;            /**< The offset of its beginning. */
    uint64_t finished_at;         /**< The offset of the end of the last run that was complete. */

    pthread_mutex_t mutex;
    struct br_buf pending;
    uint64_t lines_added;
    int status; /* of the first failed write; nothing is written after it */
};

/** If it exists: opens it, locks it unless that is `read_only`, and reads the header. */
struct br_error *br__journal_open(struct br_journal *journal, const char *path, bool read_only);

bool br__journal_is_of(const struct br_journal *journal, enum br_action action);

/** Replays the lines, and cuts off a torn last one. What the last run left open becomes doubt. */
struct br_error *br__journal_load(struct br_journal *journal);

/** Replays what has been added since. Only while no item is under way. */
struct br_error *br__journal_catch_up(struct br_journal *journal);

/** Creates it or forgets everything, and starts with this header and a new id. */
struct br_error *br__journal_restart(struct br_journal *journal,
                                     const struct br_journal_header *header);

/** Notes that a run begins, once it has been loaded or restarted. */
struct br_error *br__journal_begin(struct br_journal *journal, bool durably);

/** Any thread, and nothing without a journal. The line is only queued. */
void br__journal_add(struct br_journal *journal, const struct br_journal_line *line);

/** The same, for a line about an item that has no outcome yet. */
void br__journal_add_mark(struct br_journal *journal, const struct br_item *item, char type);

/** The same, for the outcome of an item. `json` is its entry in the report. */
void br__journal_add_outcome(struct br_journal *journal, const struct br_item *item,
                             enum br_move_state move, const char *json, size_t length);

/** The same, for a delivery that has come into `state`. Nothing if its id is 0. */
void br__journal_add_delivery(struct br_journal *journal, const struct br_delivery *delivery,
                              enum br_delivery_state state);

/** Any thread. What was queued then survives the death of the process. */
struct br_error *br__journal_flush(struct br_journal *journal);

int br__journal_flush_status(struct br_journal *journal); /**< The same, giving a negative errno. */

/** Blocks. What was queued then survives the death of the machine. */
struct br_error *br__journal_sync(struct br_journal *journal);

/** What a rewriting leaves out, beside lines that later ones have replaced. */
enum br_forget {
    BR_FORGET_NOTHING,
    BR_FORGET_UNSEEN,      /**< Items that this run has not met. Only as its last act. */
    BR_FORGET_DESTINATION, /**< All that went to this run's destination. */
};

/** Rewrites the journal if most of it is dead, if its format is old, or to forget a destination. */
struct br_error *br__journal_compact(struct br_journal *journal, enum br_forget forget);

/** Blocks. The outcome of an entry that has one, valid until the next call on this worker. */
struct br_error *br__journal_read_outcome(const struct br_journal *journal,
                                          const struct br_journal_entry *entry,
                                          struct br_worker *worker,
                                          const struct br_value **outcome);

/** Whether an entry is about this run, and not about another destination or shard. */
bool br__journal_entry_is_ours(const struct br_journal *journal, size_t number);

/** Whether an earlier run left an item in doubt that this one has not met, nor moved away. */
bool br__journal_has_unseen_doubt(const struct br_journal *journal);

/** Lets another run have it. Later writes fail. */
void br__journal_unlock(struct br_journal *journal);

void br__journal_release(struct br_journal *journal);

/* The rest is only for the journal's own files. */

/** Whether the machine has restarted since the last run began. */
bool br__journal_has_seen_reboot(const struct br_journal *journal);

/** `offset` is that of the line's text, and stands for the line. */
typedef struct br_error *br_line_fn(struct br_journal *journal, const struct br_journal_line *line,
                                    uint64_t offset, void *user);

/** From `read_to`, which it moves on, to the end. */
struct br_error *br__journal_each_line(struct br_journal *journal, br_line_fn *take, void *user);

struct br_draft;
typedef struct br_error *br_fill_fn(struct br_journal *journal, struct br_draft *draft, void *user);

/** Puts a new file in its place, with the header and whatever `fill` adds. `fill` may be NULL. */
struct br_error *br__journal_replace(struct br_journal *journal, br_fill_fn *fill, void *user);

/** Forgets what has been read. */
void br__journal_rewind(struct br_journal *journal);

#endif
