/* A libcurl multi handle, driven by the runtime's loop. */
#ifndef BR_HTTP_MULTI_H
#define BR_HTTP_MULTI_H

#include <batchrun/runtime.h>

#include "http/library.h"

struct br_multi;

/** The first member of whatever is the handle's CURLOPT_PRIVATE. */
struct br_multi_owner {
    int local_port; /**< Of the connection that its request has gone out on; 0 before that. */
};

/** Gets the CURLOPT_PRIVATE of a handle that has finished, which you must then remove. */
typedef void br_multi_done_fn(void *owner, CURLcode result);

/** Keeps up to `connections` open for reuse. NULL when out of memory or descriptors. */
struct br_multi *br__multi_new(struct br_runtime *runtime, size_t connections,
                               br_multi_done_fn *done);

void br__multi_stop_multiplexing(struct br_multi *multi);

/** Once every handle is removed. Closes the connections. Accepts NULL. */
void br__multi_free(struct br_multi *multi);

/** Call it once for each new handle, before it is added. */
void br__multi_adopt(struct br_multi *multi, CURL *easy);

/** Neither may be called from inside a callback of libcurl. False when out of memory. */
bool br__multi_add(struct br_multi *multi, CURL *easy);
void br__multi_remove(struct br_multi *multi, CURL *easy);

/** From a callback of libcurl. What it writes to `fd` before it returns to us leaves together. */
void br__multi_cork(struct br_multi *multi, curl_socket_t fd);

#endif
