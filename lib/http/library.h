/* libcurl, loaded on first use: linking it would add 5 ms to every start, with URLs or without. */
#ifndef BR_HTTP_LIBRARY_H
#define BR_HTTP_LIBRARY_H

#include <batchrun/error.h>

#include <curl/curl.h>

/* clang-format off */
#define BR_CURL_FUNCTIONS(X) \
    X(global_init) X(free) X(getdate) X(slist_free_all) \
    X(easy_init) X(easy_cleanup) X(easy_setopt) X(easy_getinfo) X(easy_header) X(easy_strerror) \
    X(easy_nextheader) \
    X(easy_pause) X(easy_escape) \
    X(multi_init) X(multi_cleanup) X(multi_setopt) X(multi_add_handle) X(multi_remove_handle) \
    X(multi_socket_action) X(multi_info_read) \
    X(share_init) X(share_setopt) X(share_cleanup) \
    X(url) X(url_cleanup) X(url_get) X(url_set) X(url_strerror)
/* clang-format on */

struct br_curl {
#define BR_CURL_MEMBER(name) __typeof__(curl_##name) *(name);
    BR_CURL_FUNCTIONS(BR_CURL_MEMBER)
#undef BR_CURL_MEMBER
};

/** Filled in once br__curl_load() has succeeded, and constant from then on. */
extern struct br_curl br__curl;

/** Any thread. Only the first call does any work. */
struct br_error *br__curl_load(void);

#endif
