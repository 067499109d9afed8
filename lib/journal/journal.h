/*
 * The file that lets a run be resumed: a header, then intents and outcomes as they happen.
 * journal.c writes it, and replay.c reads and compacts it.
 */
#ifndef BR_JOURNAL_JOURNAL_H
#define BR_JOURNAL_JOURNAL_H

#include <batchrun/workers.h>

#include <pthread.h>

#include "config/settings.h"
#include "journal/line.h"

enum { BR_JOURNAL_VERSION = 1 };
#define BR_JOURNAL_MAGIC "{\"batchrun_journal\": "

struct br_journal_header {
    char kind[16];
    uint64_t action; /**< A fingerprint of what is done to items... */
    uint64_t checks; /**< ...and one of how they are checked. */
    uint64_t id;     /**< Random, and kept for as long as the journal is resumed. */
};

struct br_reservation {
    size_t entry;
    uint64_t version;
};

/** Zero it to start. */
struct br_journal {
    const char *path; /**< NULL if the job has no journal. */
    const struct br_journal_settings *settings;
    int fd;
    bool is_open, is_read_only, has_content;
    bool keeps_sent; /**< Never forget an item that a server may have. */
    long version;
    struct br_journal_header header;
    size_t header_length;

    /* What earlier runs left. The feed's thread has it while the job runs. */
    struct br_journal_index index;
    struct br_buf reserved;       /**< Of br_reservation: those of the last run, if it died. */
    struct br_key last_boot;      /**< Of the last run. */
    struct br_journal_line ended; /**< The last run's end; its type is 0 if it died. */
    uint64_t begun_at;            /**< The offset of its beginning. */
    uint64_t finished_at;         /**< The offset of the end of the last run that was complete. */

    pthread_mutex_t mutex;
    struct br_buf pending;
    uint64_t size, line_count;
    int status; /* of the first failed write; nothing is written after it */
};

/** Opens or creates, locks, and reads the header. Read-only does none of the first two. */
struct br_error *br__journal_open(struct br_journal *journal, const char *path, bool read_only);

/** Replays the lines into the index, and cuts off a torn last one. */
struct br_error *br__journal_load(struct br_journal *journal);

/** Forgets everything, and starts anew with this header and a new id. */
struct br_error *br__journal_restart(struct br_journal *journal,
                                     const struct br_journal_header *header);

/** Notes that a run begins, once it has been loaded or restarted.  */
struct br_error *br__journal_begin(struct br_journal *journal, bool durably);

/** Any thread, and nothing without a journal. The line is only queued. */
void br__journal_add(struct br_journal *journal, const struct br_journal_line *line);

/** The same, for a line about an item that has no outcome yet. */
void br__journal_add_mark(struct br_journal *journal, const struct br_item *item, char type);

/** The same, for the outcome of an item. `json` is its outcome. */
void br__journal_add_outcome(struct br_journal *journal, const struct br_item *item,
                             enum br_move_state move, const char *json, size_t length);

/** Any thread. What was queued then survives the death of the process... */
struct br_error *br__journal_flush(struct br_journal *journal);

int br__journal_flush_status(struct br_journal *journal); /**< The same, giving a negative errno. */

/** ...and of the machine. Blocks. */
struct br_error *br__journal_sync(struct br_journal *journal);

/**
 * Rewrites the journal if most of it is dead. With `forget_unseen`, items that this run did not
 * meet count as dead, unless they were sent.
 */
struct br_error *br__journal_compact(struct br_journal *journal, bool forget_unseen);

/** Blocks. The outcome of an entry that has one, valid until the next call on this worker. */
struct br_error *br__journal_read_outcome(const struct br_journal *journal,
                                          const struct br_journal_entry *entry,
                                          struct br_worker *worker,
                                          const struct br_value **outcome);

/** Whether an earlier run left `verdict` on an item that this one has not met, nor moved away. */
bool br__journal_has_unseen(const struct br_journal *journal, enum br_verdict verdict);

/** Lets another run have it. Later writes fail. */
void br__journal_unlock(struct br_journal *journal);

void br__journal_release(struct br_journal *journal);

/** Whether the machine has restarted since the last run began. */
bool br__journal_has_seen_reboot(const struct br_journal *journal);

#endif
