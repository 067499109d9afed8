/* The file of an upload. A worker reads it a block at a time, so a hung read cannot hang the loop.
 */
#ifndef BR_HTTP_UPLOAD_FILE_H
#define BR_HTTP_UPLOAD_FILE_H

#include <batchrun/workers.h>

#include "http/upload.h"

struct br_upload_file;

/** Called on the loop, once for each read. Without an error, there is a block to take. */
typedef void br_block_fn(const struct br_error *error, void *user);

/** Starts to read the first block. NULL when out of memory. */
struct br_upload_file *br__upload_file_open(struct br_runtime *runtime, struct br_workers *workers,
                                            const struct br_http_upload *upload,
                                            br_block_fn *on_block, void *user);

/** After the first read: all that is to be sent, if that read has got it; else NULL. */
const char *br__upload_file_whole(const struct br_upload_file *file);

/** Returns how many bytes it has copied, 0 during a read. Emptying a block starts the next read. */
size_t br__upload_file_take(struct br_upload_file *file, char *into, size_t room);

/** Accepts NULL. */
bool br__upload_file_is_reading(const struct br_upload_file *file);

/** Makes the read end soon, even if it hangs. */
void br__upload_file_cancel(struct br_upload_file *file);

/** Not during a read. Accepts NULL. */
void br__upload_file_release(struct br_upload_file *file);

#endif
