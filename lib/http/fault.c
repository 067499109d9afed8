#include "http/fault.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/common.h"
#include "base/error.h"

static const struct status {
    int number;
    bool transient;
    const char *name;
} statuses[] = {
    {304, false, "Not Modified"},
    {400, false, "Bad Request"},
    {401, false, "Unauthorized"},
    {403, false, "Forbidden"},
    {404, false, "Not Found"},
    {405, false, "Method Not Allowed"},
    {406, false, "Not Acceptable"},
    {407, false, "Proxy Authentication Required"},
    {408, true, "Request Timeout"},
    {409, false, "Conflict"},
    {410, false, "Gone"},
    {413, false, "Content Too Large"},
    {414, false, "URI Too Long"},
    {415, false, "Unsupported Media Type"},
    {422, false, "Unprocessable Content"},
    {429, true, "Too Many Requests"},
    {451, false, "Unavailable For Legal Reasons"},
    {500, true, "Internal Server Error"},
    {501, false, "Not Implemented"},
    {502, true, "Bad Gateway"},
    {503, true, "Service Unavailable"},
    {504, true, "Gateway Timeout"},
};

static const struct failure {
    CURLcode result;
    enum br_code code;
    bool transient;
    const char *words;
} failures[] = {
    {CURLE_COULDNT_RESOLVE_HOST, BR_NETWORK, true, "cannot find the host"},
    {CURLE_COULDNT_RESOLVE_PROXY, BR_NETWORK, true, "cannot find the proxy"},
    {CURLE_COULDNT_CONNECT, BR_NETWORK, true, "cannot connect"},
    {CURLE_PROXY, BR_NETWORK, true, "cannot connect through the proxy"},
    {CURLE_SSL_CONNECT_ERROR, BR_NETWORK, true, "the TLS handshake failed"},
    {CURLE_OPERATION_TIMEDOUT, BR_TIMEOUT, true, "timed out"},
    {CURLE_GOT_NOTHING, BR_NETWORK, true, "the server hung up without a reply"},
    {CURLE_SEND_ERROR, BR_NETWORK, true, "the connection broke"},
    {CURLE_RECV_ERROR, BR_NETWORK, true, "the connection broke"},
    {CURLE_HTTP2, BR_NETWORK, true, "the connection broke"},
    {CURLE_HTTP2_STREAM, BR_NETWORK, true, "the server gave up on the request"},
    {CURLE_PEER_FAILED_VERIFICATION, BR_NETWORK, false,
     "the server's certificate is not trusted (see --cacert)"},
    {CURLE_SSL_CACERT_BADFILE, BR_NETWORK, false, "cannot load the trusted certificates"},
    {CURLE_SSL_CERTPROBLEM, BR_NETWORK, false, "cannot use the certificate of --cert and its key"},
    {CURLE_WEIRD_SERVER_REPLY, BR_NETWORK, false, "the reply is not valid HTTP"},
    {CURLE_UNSUPPORTED_PROTOCOL, BR_NETWORK, false, "the reply is not valid HTTP"},
    {CURLE_URL_MALFORMAT, BR_SYNTAX, false, "not a valid URL"},
    {CURLE_OUT_OF_MEMORY, BR_TOO_LARGE, true, "the request failed"},
    {CURLE_OK, BR_NETWORK, false, "the request failed"}, /* any other */
};

struct br_error *br__fault_of_status(int status) {
    for (const struct status *known = statuses; known < statuses + BR_COUNT(statuses); known++) {
        if (known->number != status)
            continue;
        struct br_error *error = br_error_new(BR_HTTP, "HTTP %d %s", status, known->name);
        return known->transient ? br_error_retryable(error) : error;
    }
    return br_error_new(BR_HTTP, "HTTP %d%s", status,
                        status < 300 ? ", which --accept does not list" : "");
}

static struct br_error *short_body(CURL *easy, uint64_t received) {
    curl_off_t promised = -1;
    br__curl.easy_getinfo(easy, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &promised);
    return br_error_retryable(
        promised < 0
            ? br_error_new(BR_NETWORK, "the body broke off after %" PRIu64 " bytes", received)
            : br_error_new(BR_NETWORK, "the body broke off after %" PRIu64 " of %" PRIu64 " bytes",
                           received, (uint64_t)promised));
}

int br__fault_proxy_status(CURL *easy) {
    long status = 0;
    br__curl.easy_getinfo(easy, CURLINFO_HTTP_CONNECTCODE, &status);
    return status < 300 ? 0 : (int)status;
}

/* libcurl names the peer, which may be a proxy, but leaves out why it could not be reached. */
static struct br_error *connect_failure(CURL *easy, const char *detail) {
    static const char lead[] = "Failed to connect to ";
    long number = 0;
    br__curl.easy_getinfo(easy, CURLINFO_OS_ERRNO, &number);
    const char *peer = strstr(detail, lead), *end = peer ? strstr(peer, " after ") : NULL;
    if (!number || !end)
        return NULL;
    peer += strlen(lead);
    return br_error_wrap(br_error_retryable(br__error_system(BR_NETWORK, (int)-number)),
                         "cannot connect to %.*s", (int)(end - peer), peer);
}

static struct br_error *from_table(CURLcode result, const char *detail) {
    const struct failure *failure = failures;
    while (failure->result != result && failure->result != CURLE_OK)
        failure++;
    /* libcurl quotes the address of a proxy that it cannot parse, password and all. */
    bool usable = *detail && !strchr(detail, '@') && result != CURLE_GOT_NOTHING;
    struct br_error *cause =
        br_error_new(failure->code, "%s", usable ? detail : br__curl.easy_strerror(result));
    return br_error_wrap(failure->transient ? br_error_retryable(cause) : cause, "%s",
                         failure->words);
}

struct br_error *br__fault_of_transfer(CURL *easy, CURLcode result, const char *detail,
                                       uint64_t received) {
    if (result == CURLE_PARTIAL_FILE)
        return short_body(easy, received);
    /* A proxy's refusal of a tunnel reaches us as a broken connection, or as none. */
    int refusal = br__fault_proxy_status(easy);
    if (refusal)
        return br_error_wrap(br__fault_of_status(refusal), "the proxy refused to connect");
    struct br_error *error = result == CURLE_COULDNT_CONNECT ? connect_failure(easy, detail) : NULL;
    return error ? error : from_table(result, detail);
}

uint64_t br__fault_wait_ms(const char *retry_after) {
    char *end;
    uint64_t seconds = strtoull(retry_after, &end, 10);
    if (!isdigit((unsigned char)*retry_after) || (*end && *end != '.')) {
        time_t date = br__curl.getdate(retry_after, NULL), now = time(NULL);
        seconds = date > now ? (uint64_t)(date - now) : 0;
    } else if (*end && seconds < UINT32_MAX) {
        seconds++; /* a fraction, which some servers send */
    }
    return BR_MIN(seconds, UINT32_MAX) * 1000;
}

uint64_t br__fault_reset_ms(const char *reset) {
    uint64_t seconds = strtoull(reset, NULL, 10), now = (uint64_t)time(NULL);
    if (seconds > now / 2) /* Nobody asks for a wait of decades, so it is a time since 1970. */
        seconds = seconds > now ? seconds - now : 0;
    return BR_MIN(seconds, UINT32_MAX) * 1000;
}
