/* The options of a libcurl handle that say whom we trust and who we are. False: out of memory. */
#ifndef BR_HTTP_HANDLE_H
#define BR_HTTP_HANDLE_H

#include "http/headers.h"
#include "http/library.h"
#include "http/options.h"

bool br__handle_set_text(CURL *easy, CURLoption option, const char *text);

/** Once for each new handle. */
bool br__handle_prepare(CURL *easy, const struct br_http_options *options);

/** For each request. The client certificate and netrc are used only if it `is_at_home`. */
bool br__handle_set_identity(CURL *easy, const struct br_http_options *options, bool is_at_home);

/** Adds the Authorization header of a request's `head` to `secrets`. */
struct br_error *br__handle_note_login(struct br_headers *secrets, const char *head, size_t length);

/** Gives the handle these cookies, which may be NULL, and no others. */
bool br__handle_set_cookies(CURL *easy, const struct curl_slist *cookies);

/** Replaces *cookies with those that the handle has now. */
void br__handle_get_cookies(CURL *easy, struct curl_slist **cookies);

#endif
