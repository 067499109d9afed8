/* Overwrites our secrets with stars in what a server or a command has said, before it is kept. */
#ifndef BR_STEP_SECRETS_H
#define BR_STEP_SECRETS_H

#include "config/settings.h"
#include "http/client.h"

/** The password and the credentials in `url`. Out of memory, `said` fails. */
void br__secrets_hide_url(struct br_buf *said, const char *url);

/** Each word of `text`. */
void br__secrets_hide_words(struct br_buf *said, const char *text);

/** The values of `headers`, apart from those that describe content. */
void br__secrets_hide_values(struct br_buf *said, const struct br_headers *headers);

/** The values of those of `headers` that are named like a credential. */
void br__secrets_hide_credentials(struct br_buf *said, const struct br_headers *headers);

/** The values of the headers as they were given, and the password and query of the --post address.
 */
void br__secrets_hide_all(struct br_buf *said, const struct br_post_settings *settings);

#endif
