/* What can be told from the text of a URL, without loading libcurl. */
#ifndef BR_HTTP_URL_H
#define BR_HTTP_URL_H

#include "base/buf.h"

/** Whether `text` starts with a scheme and "://". */
bool br__url_has_scheme(const char *text);

/** Whether `text` starts with a well-known scheme that has no "//", such as "mailto:". */
bool br__url_is_opaque(const char *text);

/** Whether `text` starts with "http://" or "https://", in any letter case. */
bool br__url_is_web(const char *text);

/** Where "user@host:port" starts. It is *length bytes long. */
const char *br__url_authority(const char *url, size_t *length);

/** The length of "scheme://user@host:port". */
size_t br__url_origin_length(const char *url);

/** Where "user:password" or a lone token stands. `end` is its "@", or NULL if there is none. */
struct br_url_login {
    const char *start, *secret, *end;
};
struct br_url_login br__url_login(const char *url);

/** Adds that login, if there is one, as an Authorization header would have it. */
void br__url_add_basic_login(struct br_buf *out, const char *url);

/** Whether a parameter or a header of this name holds a credential, as "api_key" does. */
bool br__url_is_credential_name(const char *name, size_t length);

/** A "name=value" in a URL. Its "=" is the byte before `value`. */
struct br_url_parameter {
    const char *name, *value, *end;
};

/**
 * Finds the next credential in the query or the fragment of `url`. Zero `found` to start. False
 * when there are no more.
 */
bool br__url_next_credential(const char *url, struct br_url_parameter *found);

/** Adds `url` as it may be shown: with "***" for its password and for each credential. */
void br__url_add_redacted(struct br_buf *out, const char *url);

/**
 * Adds `url` as it is hashed: with "***" only for its password, or for a lone token before "@".
 * Journals, shards and saved names depend on every byte of this. It is not fit to be shown.
 */
void br__url_add_identity(struct br_buf *out, const char *url);

/** Adds `url` without its login and its credentials. Journals depend on every byte. */
void br__url_add_without_credentials(struct br_buf *out, const char *url);

/** An error if `url`, which may be relative, has a scheme other than http or https. */
struct br_error *br__url_refuse_other(const char *url);

#endif
