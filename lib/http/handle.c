#include "http/handle.h"

#include <string.h>
#include <strings.h>

bool br__handle_set_text(CURL *easy, CURLoption option, const char *text) {
    return br__curl.easy_setopt(easy, option, text) == CURLE_OK;
}

static bool set_trust(CURL *easy, const struct br_http_options *options) {
    br__curl.easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, options->insecure ? 0L : 1L);
    br__curl.easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, options->insecure ? 0L : 2L);
    const char *bundle = options->cacert;
    if (!bundle)
        br__curl.easy_getinfo(easy, CURLINFO_CAINFO, &bundle);
    /* With a folder of certificates as well, each connection would parse the bundle again. */
    return !bundle || (br__handle_set_text(easy, CURLOPT_CAINFO, bundle) &&
                       br__handle_set_text(easy, CURLOPT_CAPATH, NULL) &&
                       br__handle_set_text(easy, CURLOPT_PROXY_CAINFO, bundle));
}

bool br__handle_prepare(CURL *easy, const struct br_http_options *options) {
    br__curl.easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    br__curl.easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    /* Without this, giving up during a name lookup would block the loop until it returns. */
    br__curl.easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
    /* An empty password keeps the TLS library from asking for one, and an empty file name turns
     * cookies on. */
    return br__handle_set_text(easy, CURLOPT_KEYPASSWD, "") &&
           br__handle_set_text(easy, CURLOPT_COOKIEFILE, "") &&
           br__handle_set_text(easy, CURLOPT_PROTOCOLS_STR, "http,https") &&
           br__handle_set_text(easy, CURLOPT_USERAGENT, "batchrun") &&
           br__handle_set_text(easy, CURLOPT_NETRC_FILE, options->netrc) &&
           set_trust(easy, options);
}

bool br__handle_set_identity(CURL *easy, const struct br_http_options *options, bool is_at_home) {
    if (options->netrc)
        br__curl.easy_setopt(easy, CURLOPT_NETRC,
                             (long)(is_at_home ? CURL_NETRC_OPTIONAL : CURL_NETRC_IGNORED));
    if (!options->cert)
        return true;
    const char *cert = is_at_home ? options->cert : NULL;
    const char *key = is_at_home ? options->cert_key : NULL;
    return br__handle_set_text(easy, CURLOPT_SSLCERT, cert) &&
           br__handle_set_text(easy, CURLOPT_SSLKEY, key);
}

struct br_error *br__handle_note_login(struct br_headers *secrets, const char *head,
                                       size_t length) {
    static const char name[] = "Authorization:";
    const char *line = head, *end = head + length;
    for (const char *line_end; (line_end = memmem(line, (size_t)(end - line), "\r\n", 2));
         line = line_end + 2)
        if (strncasecmp(line, name, strlen(name)) == 0)
            return br__headers_add_once(secrets, line, (size_t)(line_end - line));
    return NULL;
}

bool br__handle_set_cookies(CURL *easy, const struct curl_slist *cookies) {
    bool is_set = br__handle_set_text(easy, CURLOPT_COOKIELIST, "ALL");
    for (; is_set && cookies; cookies = cookies->next)
        is_set = br__handle_set_text(easy, CURLOPT_COOKIELIST, cookies->data);
    return is_set;
}

void br__handle_get_cookies(CURL *easy, struct curl_slist **cookies) {
    br__curl.slist_free_all(*cookies);
    *cookies = NULL;
    br__curl.easy_getinfo(easy, CURLINFO_COOKIELIST, cookies);
}
