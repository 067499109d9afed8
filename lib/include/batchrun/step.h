/* A function of your own as a step of a job. */
#ifndef BATCHRUN_STEP_H
#define BATCHRUN_STEP_H

#include <batchrun/workers.h>

/** One attempt at a file or a record. All of it is borrowed until your function returns. */
struct br_input {
    const char *item; /**< The file's path, or the record's name. */
    uint64_t index;   /**< As in its outcome. */
    unsigned attempt; /**< From 1. */
    bool is_record;
    const char *bytes; /**< The file as it is on the disk, or the record's JSON. A NUL follows. */
    size_t length;
    struct br_worker *worker; /**< For br_worker_check(), in work that takes long. */
};

struct br_step_options {
    /**
     * On up to `limit` threads at once. NULL makes the item good. An error, which the job takes,
     * fails it, and is retried if it is retryable. BR_REJECTED_ITEM is the code for a refusal.
     */
    struct br_error *(*run)(struct br_input *input, void *user);
    void *user;
    /**
     * Optional, and not called if the job fails to start. Gets `user` once no call of `run` is
     * left. If one got stuck, that is on its thread, and may be after the job has been freed.
     */
    br_destroy_fn *release;
    /** Optional. A journal resumes only a step of the same name. */
    const char *name;
};

/* These two are for `run`, and copy their text. After an error the item fails. */

/** `post` sends `json` in place of the record. Journals and lists keep to the input. */
struct br_error *br_input_replace_record(struct br_input *input, const char *json);

/** `json` is an object. It becomes the outcome's `picked`, or is what the job's picks read. */
struct br_error *br_input_attach_result(struct br_input *input, const char *json);

#endif
