#include "http/exchange.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <strings.h>

#include "async/signal.h"
#include "base/text.h"
#include "http/fault.h"
#include "http/handle.h"
#include "http/transport.h"

/* Reading a short body to its end keeps the connection, and shows whether it was cut. */
#define UNWANTED_BYTES (1 * BR_MIB)
#define SET_COOKIE "Set-Cookie:"
#define RECEIVE_BYTES (96 * BR_KIB)
#define LARGEST_WHOLE_FILE (32 * BR_KIB)
#define MOST_QUEUED_BYTES (128 * BR_KIB)

static uint64_t now_ms(const struct br_transfer *transfer) {
    return uv_now(br_runtime_loop(transfer->transport->runtime));
}

static void note_connection(struct br_transfer *transfer) {
    struct br_server_history *server = &transfer->transport->server;
    curl_socket_t open = CURL_SOCKET_BAD;
    br__curl.easy_getinfo(transfer->easy, CURLINFO_ACTIVESOCKET, &open);
    transfer->is_connected = open != CURL_SOCKET_BAD;
    if (transfer->connection && transfer->exchange->status)
        br__reuse_note_reply(&transfer->history, server, transfer->easy, now_ms(transfer));
    else if (transfer->connection && transfer->exchange->dropped && transfer->exchange->sent)
        br__reuse_note_drop(server, now_ms(transfer));
}

static uint64_t count_unsent(const struct br_transfer *transfer) {
    curl_off_t written = 0;
    br__curl.easy_getinfo(transfer->easy, CURLINFO_SIZE_UPLOAD_T, &written);
    uint64_t length = transfer->exchange->upload->length;
    return length - BR_MIN((uint64_t)written, length);
}

static void report_end(struct br_transfer *transfer) {
    struct br_exchange *exchange = transfer->exchange;
    struct br_error *error = transfer->error;
    transfer->error = NULL;
    br__upload_file_release(transfer->file);
    transfer->file = NULL;
    exchange->spent_ms += now_ms(transfer) - transfer->started_ms;
    exchange->transfer = NULL;

    /* A handle counts the dead connections it has met over its whole life, and gives up at five. */
    if (error || transfer->sends > 1)
        br__transfer_free(transfer);
    else
        br__transport_keep(transfer);
    exchange->on_end(exchange, error);
}

/* `error` replaces the transfer's own. A read that is under way has to be given up first. */
static void end(struct br_transfer *transfer, struct br_error *error) {
    transfer->error = error;
    transfer->is_ending = true;
    if (transfer->has_cookies)
        br__handle_get_cookies(transfer->easy, &transfer->exchange->cookies);
    if (transfer->exchange->upload && transfer->is_added) {
        transfer->exchange->unsent = count_unsent(transfer);
        note_connection(transfer);
    }
    br__multi_remove(transfer->transport->multi, transfer->easy);
    br_timer_stop(transfer->timer);
    if (br__upload_file_is_reading(transfer->file))
        br__upload_file_cancel(transfer->file);
    else
        report_end(transfer);
}

static struct br_error *explain(const struct br_transfer *transfer, CURLcode result) {
    const struct br_exchange *exchange = transfer->exchange;
    if (transfer->error || result == CURLE_OK || exchange->left)
        return transfer->error;
    return br__fault_of_transfer(transfer->easy, exchange->dropped ? CURLE_GOT_NOTHING : result,
                                 transfer->detail, exchange->bytes);
}

void br__transfer_done(void *owner, CURLcode result) {
    struct br_transfer *transfer = owner;
    /* libcurl is content with a reply that ends inside its headers. */
    if (result == CURLE_OK && !transfer->exchange->status)
        result = CURLE_GOT_NOTHING;
    transfer->exchange->proxy_status = br__fault_proxy_status(transfer->easy);
    end(transfer, explain(transfer, result));
}

/* When the exchange runs out of time if nothing more happens. */
static uint64_t overdue_at(const struct br_transfer *transfer) {
    const struct br_http_options *options = transfer->transport->options;
    uint64_t spent_ms = BR_MIN(transfer->exchange->spent_ms, options->timeout_ms);
    if (options->timeout_ms)
        return transfer->started_ms + options->timeout_ms - spent_ms;
    if (transfer->is_paused)
        return UINT64_MAX;
    bool is_connecting = transfer->is_added && !transfer->sends;
    return transfer->heard_ms + (is_connecting ? options->connect_ms : options->silence_ms);
}

static uint64_t leave_at(const struct br_transfer *transfer) {
    return transfer->exchange->status && !transfer->wants_body
               ? transfer->answered_ms + transfer->transport->options->unwanted_ms
               : UINT64_MAX;
}

static struct br_error *timeout_error(const struct br_transfer *transfer) {
    const struct br_http_options *options = transfer->transport->options;
    if (options->timeout_ms)
        return br__signal_timeout_reason(options->timeout_ms);
    if (br__upload_file_is_reading(transfer->file))
        return br_error_retryable(br_error_new(BR_TIMEOUT, "a read of the file hung for %s",
                                               br__text_duration(options->silence_ms).text));
    return br_error_retryable(transfer->sends
                                  ? br_error_new(BR_TIMEOUT, "the server was silent for %s",
                                                 br__text_duration(options->silence_ms).text)
                                  : br_error_new(BR_TIMEOUT, "could not connect within %s",
                                                 br__text_duration(options->connect_ms).text));
}

/* A deadline that moves further away leaves the timer alone, which catches up when it fires. */
static void set_timer(struct br_transfer *transfer) {
    uint64_t due = BR_MIN(overdue_at(transfer), leave_at(transfer)), now = now_ms(transfer);
    if (due >= transfer->due_ms)
        return;
    transfer->due_ms = due;
    br_timer_start(transfer->timer, due > now ? due - now : 0, 0);
}

static void restart_timer(struct br_transfer *transfer) {
    transfer->due_ms = UINT64_MAX;
    set_timer(transfer);
}

static void on_timer(void *user) {
    struct br_transfer *transfer = user;
    if (now_ms(transfer) >= leave_at(transfer)) {
        transfer->exchange->left = true;
        end(transfer, NULL);
    } else if (now_ms(transfer) >= overdue_at(transfer)) {
        end(transfer, timeout_error(transfer));
    } else {
        restart_timer(transfer);
    }
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the type is libcurl's */
static int on_connected(void *user, char *peer, char *local, int peer_port, int local_port) {
    (void)peer, (void)local, (void)peer_port;
    struct br_transfer *transfer = user;
    transfer->owner.local_port = local_port;
    transfer->heard_ms = now_ms(transfer);
    struct br_exchange *exchange = transfer->exchange;
    if ((exchange->dropped = transfer->sends++ && exchange->sent_once))
        return CURL_PREREQFUNC_ABORT;
    const struct br_http_upload *upload = exchange->upload;
    if (upload && !transfer->is_announced)
        upload->announce(exchange->user);
    if (upload && (transfer->error = upload->before_sending(exchange->user)))
        return CURL_PREREQFUNC_ABORT;
    if ((exchange->dropped = br__reuse_is_closed(&transfer->history)))
        return CURL_PREREQFUNC_ABORT;
    /* libcurl writes an HTTP/2 body after its head, and a reply in between can keep it from going.
     */
    if (transfer->history.uses && transfer->history.is_http2)
        br__multi_cork(transfer->transport->multi, transfer->history.socket);
    exchange->sent = !upload || transfer->has_whole_body;
    exchange->on_send(exchange);
    set_timer(transfer);
    return CURL_PREREQFUNC_OK;
}

static size_t on_header(const char *line, size_t one, size_t length, void *user) {
    (void)one;
    struct br_transfer *transfer = user;
    struct br_exchange *exchange = transfer->exchange;
    transfer->heard_ms = now_ms(transfer);
    if (length > strlen(SET_COOKIE) && strncasecmp(line, SET_COOKIE, strlen(SET_COOKIE)) == 0)
        transfer->has_cookies = true;
    long status = 0;
    if (!exchange->status && (*line == '\r' || *line == '\n'))
        br__curl.easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
    if (status >= 200) {
        exchange->status = (int)status;
        transfer->answered_ms = transfer->heard_ms;
        transfer->wants_body = exchange->on_head(exchange);
        set_timer(transfer);
    }
    return exchange->left ? CURL_WRITEFUNC_ERROR : length;
}

static size_t on_data(const char *bytes, size_t one, size_t length, void *user) {
    (void)one;
    struct br_transfer *transfer = user;
    struct br_exchange *exchange = transfer->exchange;
    if (transfer->is_paused)
        return CURL_WRITEFUNC_PAUSE;
    transfer->heard_ms = now_ms(transfer);
    exchange->bytes += length;
    if (!transfer->wants_body)
        exchange->left = exchange->bytes > UNWANTED_BYTES;
    else if (!transfer->error)
        transfer->error = exchange->on_body(exchange, bytes, length);
    return transfer->error || exchange->left ? CURL_WRITEFUNC_ERROR : length;
}

static size_t on_upload(char *into, size_t one, size_t room, void *user) {
    (void)one;
    struct br_transfer *transfer = user;
    struct br_exchange *exchange = transfer->exchange;
    uint64_t length = exchange->upload->length;
    size_t got = br__upload_file_take(transfer->file, into, room);
    if (!got)
        return transfer->uploaded < length ? CURL_READFUNC_PAUSE : 0;
    transfer->heard_ms = now_ms(transfer);
    transfer->uploaded += got;
    exchange->sent = transfer->uploaded == length;
    return got;
}

/* Only here does libcurl show the password that it has found in netrc. */
static int on_debug(CURL *easy, curl_infotype type, char *text, size_t length, void *user) {
    (void)easy;
    struct br_transfer *transfer = user;
    if (type == CURLINFO_HEADER_OUT && !transfer->error)
        transfer->error = br__handle_note_login(transfer->transport->secrets, text, length);
    return 0;
}

static bool set_lasting_options(struct br_transfer *transfer) {
    CURL *easy = transfer->easy;
    br__multi_adopt(transfer->transport->multi, easy);
    br__curl.easy_setopt(easy, CURLOPT_PRIVATE, transfer);
    br__curl.easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->detail);
    br__curl.easy_setopt(easy, CURLOPT_PREREQFUNCTION, on_connected);
    br__curl.easy_setopt(easy, CURLOPT_PREREQDATA, transfer);
    br__curl.easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    br__curl.easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
    br__curl.easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_data);
    br__curl.easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
    br__curl.easy_setopt(easy, CURLOPT_BUFFERSIZE, (long)RECEIVE_BYTES);
    br__curl.easy_setopt(easy, CURLOPT_DEBUGFUNCTION, on_debug);
    br__curl.easy_setopt(easy, CURLOPT_DEBUGDATA, transfer);
    br__curl.easy_setopt(easy, CURLOPT_VERBOSE, transfer->transport->options->netrc ? 1L : 0L);
    return br__handle_prepare(easy, transfer->transport->options);
}

static bool own_connection(struct br_transfer *transfer) {
    return (transfer->connection = br__curl.share_init()) &&
           br__curl.share_setopt(transfer->connection, CURLSHOPT_SHARE, CURL_LOCK_DATA_CONNECT) ==
               CURLSHE_OK &&
           br__curl.easy_setopt(transfer->easy, CURLOPT_SHARE, transfer->connection) == CURLE_OK;
}

static struct br_transfer *take_transfer(struct br_transport *transport,
                                         const struct br_exchange *exchange) {
    bool owns_connection = exchange->upload && !exchange->upload->repeats_safely;
    bool needs_new_handle = owns_connection && exchange->connects_anew;
    struct br_transfer *rested =
        needs_new_handle ? NULL : br__transport_take_idle(transport, exchange);
    if (rested)
        return rested;
    struct br_transfer *transfer = calloc(1, sizeof *transfer);
    if (!transfer)
        return NULL;
    transfer->transport = transport;
    transfer->easy = br__curl.easy_init();
    transfer->timer = br_timer_new(transport->runtime, on_timer, transfer);
    if (transfer->easy && transfer->timer && set_lasting_options(transfer) &&
        (!owns_connection || own_connection(transfer)))
        return transfer;
    br__transfer_free(transfer);
    return NULL;
}

static int on_new_socket(void *user, curl_socket_t fd, curlsocktype purpose) {
    (void)purpose;
    ((struct br_transfer *)user)->history = (struct br_connection_history){0};
    /* Without this the kernel would queue megabytes, which count as sent but have not left. */
    setsockopt(fd, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){MOST_QUEUED_BYTES}, sizeof(int));
    return CURL_SOCKOPT_OK;
}

/* libcurl sends a small body in one piece with its head, so no reply can come between the two. */
static void set_whole_body(struct br_transfer *transfer, const char *bytes) {
    transfer->has_whole_body = bytes;
    br__curl.easy_setopt(transfer->easy, CURLOPT_POSTFIELDS, bytes);
}

static bool set_upload(struct br_transfer *transfer, const struct br_http_upload *upload) {
    CURL *easy = transfer->easy;
    transfer->uploaded = 0;
    br__curl.easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)upload->length);
    set_whole_body(transfer, upload->length ? upload->bytes : "");
    br__curl.easy_setopt(easy, CURLOPT_READFUNCTION, on_upload);
    br__curl.easy_setopt(easy, CURLOPT_READDATA, transfer);
    br__curl.easy_setopt(easy, CURLOPT_SOCKOPTFUNCTION, on_new_socket);
    br__curl.easy_setopt(easy, CURLOPT_SOCKOPTDATA, transfer);
    return br__handle_set_text(easy, CURLOPT_CUSTOMREQUEST, upload->method);
}

static bool set_request(struct br_transfer *transfer, const struct br_exchange *exchange) {
    CURL *easy = transfer->easy;
    if ((transfer->has_cookies || exchange->cookies) &&
        !br__handle_set_cookies(easy, exchange->cookies))
        return false;
    transfer->has_cookies = exchange->cookies;
    /* Waiting to share a connection pays only where it may turn out to speak HTTP/2. */
    br__curl.easy_setopt(easy, CURLOPT_PIPEWAIT, (long)!strncasecmp(exchange->url, "https", 5));
    br__curl.easy_setopt(easy, CURLOPT_FRESH_CONNECT, (long)exchange->connects_anew);
    br__curl.easy_setopt(easy, CURLOPT_HTTPHEADER,
                         exchange->headers ? exchange->headers->first : NULL);
    return br__handle_set_text(easy, CURLOPT_URL, exchange->url) &&
           br__handle_set_identity(easy, transfer->transport->options, exchange->is_at_home);
}

static struct br_error *hand_to_libcurl(struct br_transfer *transfer) {
    const struct br_exchange *exchange = transfer->exchange;
    transfer->owner.local_port = 0;
    if (!br__multi_add(transfer->transport->multi, transfer->easy))
        return br_error_no_memory();
    transfer->is_added = true;
    transfer->heard_ms = now_ms(transfer);
    set_timer(transfer);
    transfer->is_announced = exchange->upload && transfer->is_connected;
    if (transfer->is_announced)
        exchange->upload->announce(exchange->user);
    return NULL;
}

static struct br_error *send_file(struct br_transfer *transfer) {
    if (transfer->exchange->upload->length <= LARGEST_WHOLE_FILE)
        set_whole_body(transfer, br__upload_file_whole(transfer->file));
    return hand_to_libcurl(transfer);
}

/* The request begins only after the first block, so none is made for a file that cannot be read. */
static void on_block(const struct br_error *error, void *user) {
    struct br_transfer *transfer = user;
    struct br_error *err = NULL;
    if (transfer->is_ending)
        report_end(transfer);
    else if (error)
        err = br_error_ref(error);
    else if (transfer->is_added)
        br__curl.easy_pause(transfer->easy, CURLPAUSE_CONT);
    else
        err = send_file(transfer);
    if (err)
        br__exchange_abort(transfer->exchange, err);
}

static struct br_error *open_file(struct br_transfer *transfer) {
    struct br_transport *transport = transfer->transport;
    const struct br_workers_options options = {.threads = transport->options->limit};
    struct br_error *err = transport->readers
                               ? NULL
                               : br_workers_new(transport->runtime, &options, &transport->readers);
    if (err)
        return err;
    transfer->file = br__upload_file_open(transport->runtime, transport->readers,
                                          transfer->exchange->upload, on_block, transfer);
    return transfer->file ? NULL : br_error_no_memory();
}

struct br_error *br__exchange_start(struct br_transport *transport, struct br_exchange *exchange) {
    const struct br_http_upload *upload = exchange->upload;
    exchange->status = exchange->proxy_status = 0;
    exchange->bytes = 0;
    exchange->sent = exchange->left = exchange->dropped = false;
    uv_update_time(br_runtime_loop(transport->runtime));
    struct br_transfer *transfer = take_transfer(transport, exchange);
    if (!transfer)
        return br_error_no_memory();
    transfer->exchange = exchange;
    transfer->sends = 0;
    transfer->wants_body = transfer->is_added = transfer->is_ending = transfer->is_paused = false;
    transfer->started_ms = transfer->heard_ms = now_ms(transfer);
    restart_timer(transfer);
    struct br_error *err = br_error_no_memory();
    if (set_request(transfer, exchange) && (!upload || set_upload(transfer, upload)))
        err = upload && upload->path ? open_file(transfer) : hand_to_libcurl(transfer);
    if (err)
        br__transfer_free(transfer);
    else
        exchange->transfer = transfer;
    return err;
}

void br__exchange_abort(struct br_exchange *exchange, struct br_error *reason) {
    struct br_transfer *transfer = exchange->transfer;
    if (transfer->is_ending) {
        br_error_free(reason);
        return;
    }
    br_error_free(transfer->error);
    end(transfer, reason);
}

const char *br__exchange_header(const struct br_exchange *exchange, const char *name,
                                size_t index) {
    struct curl_header *header;
    CURLHcode code =
        br__curl.easy_header(exchange->transfer->easy, name, index, CURLH_HEADER, -1, &header);
    return code == CURLHE_OK ? header->value : NULL;
}

void br__exchange_add_headers(const struct br_exchange *exchange, struct br_buf *out) {
    CURL *easy = exchange->transfer->easy;
    for (struct curl_header *header = NULL;
         (header = br__curl.easy_nextheader(easy, CURLH_HEADER, -1, header));) {
        br__buf_add(out, header->name, strlen(header->name) + 1);
        br__buf_add(out, header->value, strlen(header->value) + 1);
    }
}

void br__exchange_pause(struct br_exchange *exchange) {
    exchange->transfer->is_paused = true;
}

/* libcurl hands over what it has kept inside the call, and may lose an error that occurs there. */
void br__exchange_resume(struct br_exchange *exchange) {
    struct br_transfer *transfer = exchange->transfer;
    transfer->is_paused = false;
    transfer->heard_ms = now_ms(transfer);
    set_timer(transfer);
    CURLcode result = br__curl.easy_pause(transfer->easy, CURLPAUSE_CONT);
    if (result != CURLE_OK || transfer->error)
        end(transfer, explain(transfer, result));
}

void br__exchange_leave(struct br_exchange *exchange) {
    exchange->left = true;
}

uint64_t br__exchange_announced_length(const struct br_exchange *exchange) {
    if (br__exchange_header(exchange, "Transfer-Encoding", 0))
        return 0;
    const char *length = br__exchange_header(exchange, "Content-Length", 0);
    return length ? strtoull(length, NULL, 10) : 0;
}
