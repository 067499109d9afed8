/* The file that a command declares with --output. It gets its name only once it is whole. */
#ifndef BR_STEP_COMMAND_OUTPUT_FILE_H
#define BR_STEP_COMMAND_OUTPUT_FILE_H

#include <pthread.h>

#include "base/hash_table.h"
#include "step/command/invocation.h"

/** The folders that a run has cleared of what killed runs left. Any thread. */
struct br_output_folders {
    pthread_mutex_t mutex;
    struct br_hash_table cleared;
    char prefix[32]; /* of temporary names, which tells on which machine a process id holds */
};

void br__output_folders_init(struct br_output_folders *folders);

/** Accepts a zeroed one. */
void br__output_folders_release(struct br_output_folders *folders);

/** Set `path`, and zero the rest. */
struct br_output_file {
    const char *path;
    char *temporary; /**< For {out}. No file has that name yet. */
};

/** Only sets `temporary`, which you free(). */
struct br_error *br__output_file_name(struct br_output_file *file,
                                      const struct br_output_folders *folders);

/** Blocks. Sets `temporary`, and makes its folder ready. */
struct br_error *br__output_file_open(struct br_output_file *file,
                                      struct br_output_folders *folders);

/** Blocks. Renames what the command has written, durably. */
struct br_error *br__output_file_publish(struct br_output_file *file);

/** Blocks. Deletes it unless it was published. */
void br__output_file_release(struct br_output_file *file);

/** br__invocation_plan(), with what happens before and after. */
void br__output_file_plan(const struct br_output_file *file, const struct br_invocation *invocation,
                          struct br_item *item);

#endif
