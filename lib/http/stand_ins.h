/*
 * Addresses and headers hold a stand-in where a secret belongs, so that nothing which is shown,
 * stored or hashed has the secret. The client puts it in as a request goes out.
 */
#ifndef BR_HTTP_STAND_INS_H
#define BR_HTTP_STAND_INS_H

#include <batchrun/secret.h>

#include "base/buf.h"
#include "http/headers.h"

/** Adds `url` with the secrets of its origin in place. */
void br__stand_ins_fill_url(struct br_buf *out, const struct br_secrets *secrets, const char *url);

/** Adds each of `given` to `out`, with the secrets of its name in place. */
struct br_error *br__stand_ins_fill_headers(struct br_headers *out,
                                            const struct br_secrets *secrets,
                                            const struct br_headers *given);

/** Adds a line to `known` for each form in which a server could echo one of the secrets. */
struct br_error *br__stand_ins_list_secrets(struct br_headers *known,
                                            const struct br_secrets *secrets);

/** Puts the stand-ins back into an address that a server has made from ours. */
void br__stand_ins_restore(struct br_buf *url, const struct br_secrets *secrets);

#endif
