#ifndef BR_ITEM_URL_H
#define BR_ITEM_URL_H

#include "base/buf.h"

/** Whether `text` starts with a scheme and "://". */
bool br__url_has_scheme(const char *text);

/** Whether `text` starts with "http://" or "https://", in any letter case. */
bool br__url_is_web(const char *text);

/** Adds part of a terminated URL with its percent escapes decoded. */
void br__url_add_decoded(struct br_buf *out, const char *text, size_t length);

/** Adds `url` as it may be shown: with "***" for its password, or for a lone token before "@". */
void br__url_add_redacted(struct br_buf *out, const char *url);

/** An error unless the scheme of `url` is http or https. */
struct br_error *br__url_refuse_other(const char *url);

#endif
