#include "support/server.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <unistd.h>
#include <uv.h>

enum { MOST_SCRIPTS = 16, MOST_REPLIES = 8, MOST_REQUESTS = 1 << 16, LONGEST_HEAD = 16384 };

struct script {
    const char *prefix;
    struct reply replies[MOST_REPLIES];
    size_t count;
};

struct state {
    struct server server;
    int fd;
    struct script scripts[MOST_SCRIPTS];
    size_t script_count;
    struct request *requests;
    size_t request_count;
    unsigned open, most_open, connections, idle_ms;
    struct reply (*decide)(const struct request *request);
};

struct connection {
    struct state *state;
    int fd;
    unsigned requests;
};

/* It guards every server. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static unsigned open_anywhere, peak_anywhere;

#define LOCKED(expression)                                                                         \
    ({                                                                                             \
        pthread_mutex_lock(&mutex);                                                                \
        __auto_type value = (expression);                                                          \
        pthread_mutex_unlock(&mutex);                                                              \
        value;                                                                                     \
    })

static struct state *state_of(struct server *server) {
    return BR_CONTAINER(server, struct state, server);
}

double server_clock_ms(void) {
    return (double)uv_hrtime() / 1e6;
}

static bool send_all(int fd, const char *bytes, size_t length) {
    return send(fd, bytes, length, MSG_NOSIGNAL) == (ssize_t)length;
}

static bool send_filler(int fd, uint64_t size) {
    char block[64 * BR_KIB];
    memset(block, 'x', sizeof block);
    for (; size > sizeof block; size -= sizeof block)
        if (!send_all(fd, block, sizeof block))
            return false;
    return send_all(fd, block, size);
}

static bool send_reply(int fd, const struct reply *reply, const char *target) {
    if (reply->raw)
        return send_all(fd, reply->raw, strlen(reply->raw));
    const char *body = reply->size ? "" : reply->body ? reply->body : target;
    size_t length = reply->length ? reply->length : strlen(body);
    struct br_buf text = {0};
    br__buf_printf(&text, "HTTP/1.1 %d Scripted\r\n%s", reply->status ? reply->status : 200,
                   reply->headers ? reply->headers : "");
    if (reply->then != THEN_FLOOD)
        br__buf_printf(&text, "Content-Length: %" PRIu64 "\r\n",
                       reply->promised ? reply->promised : reply->size + length);
    br__buf_add_text(&text, "\r\n");
    br__buf_add(&text, body, length);
    bool sent = send_all(fd, text.data, text.length);
    br__buf_release(&text);
    return sent && send_filler(fd, reply->then == THEN_FLOOD ? UINT64_MAX : reply->size);
}

static struct reply choose_reply(const struct state *state, const char *target) {
    for (size_t i = state->script_count; i--;) {
        const struct script *script = &state->scripts[i];
        if (strncmp(target, script->prefix, strlen(script->prefix)) != 0)
            continue;
        size_t seen = 0;
        for (size_t k = 0; seen + 1 < script->count && k < state->request_count; k++)
            seen += strcmp(state->requests[k].target, target) == 0;
        return script->replies[seen];
    }
    return (struct reply){0};
}

static struct reply open_request(struct state *state, struct request request) {
    pthread_mutex_lock(&mutex);
    if (state->request_count == MOST_REQUESTS)
        abort();
    request.ms = server_clock_ms();
    struct reply reply =
        state->decide ? state->decide(&request) : choose_reply(state, request.target);
    state->open++;
    open_anywhere++;
    state->most_open = BR_MAX(state->most_open, state->open);
    peak_anywhere = BR_MAX(peak_anywhere, open_anywhere);
    state->requests[state->request_count++] = request;
    pthread_mutex_unlock(&mutex);

    return reply;
}

static void close_request(struct state *state) {
    pthread_mutex_lock(&mutex);
    state->open--;
    open_anywhere--;
    pthread_mutex_unlock(&mutex);
}

static bool read_body(int fd, struct request *request, const char *start, size_t length) {
    const char *header = strcasestr(request->head, "\r\nContent-Length:");
    size_t size = header ? strtoul(header + strlen("\r\nContent-Length:"), NULL, 10) : 0;
    length = BR_MIN(length, size);
    request->body = memcpy(calloc(1, size + 1), start, length);
    return length == size ||
           recv(fd, request->body + length, size - length, MSG_WAITALL) == (ssize_t)(size - length);
}

/* False unless a whole one came. */
static bool read_request(struct connection *connection, struct request *request) {
    char head[LONGEST_HEAD], *end = NULL;
    size_t length = 0;
    while (!end) {
        ssize_t got = recv(connection->fd, head + length, LONGEST_HEAD - 1 - length, 0);
        if (got <= 0)
            return false;
        head[length += got] = '\0';
        end = strstr(head, "\r\n\r\n");
    }
    size_t head_length = (size_t)(end - head) + 4;
    const char *start = head + strcspn(head, " ") + 1;
    *request = (struct request){.target = strndup(start, strcspn(start, " ")),
                                .head = strndup(head, head_length),
                                .number_on_connection = ++connection->requests};
    if (read_body(connection->fd, request, head + head_length, length - head_length))
        return true;
    free(request->target);
    free(request->head);
    free(request->body);
    return false;
}

/* Returns whether the connection goes on. */
static bool answer(const struct connection *connection, struct request request) {
    struct reply reply = open_request(connection->state, request);
    if (reply.delay_ms)
        usleep(reply.delay_ms * 1000);
    /* Counted as over before the client can know, or the next request might seem to overlap it. */
    bool lasts = reply.then == THEN_STALL || reply.then == THEN_FLOOD;
    if (!lasts)
        close_request(connection->state);
    bool sent = send_reply(connection->fd, &reply, request.target);
    for (char byte; reply.then == THEN_STALL && recv(connection->fd, &byte, 1, 0) > 0;)
        continue;
    if (lasts)
        close_request(connection->state);
    return sent && reply.then == THEN_GO_ON;
}

static void *serve(void *user) {
    struct connection connection = *(struct connection *)user;
    free(user);
    unsigned idle_ms = LOCKED(connection.state->idle_ms);
    const struct timeval idle = {idle_ms / 1000, idle_ms % 1000 * 1000L};
    setsockopt(connection.fd, SOL_SOCKET, SO_RCVTIMEO, &idle, sizeof idle);
    for (struct request request;
         read_request(&connection, &request) && answer(&connection, request);)
        continue;
    close(connection.fd);
    return NULL;
}

/* Detached from the start: a test may end before a later pthread_detach(), which TSan reports. */
static void run_detached(void *(*run)(void *), void *user) {
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    if (!user || pthread_create(&thread, &attributes, run, user) != 0)
        abort();
    pthread_attr_destroy(&attributes);
}

static void *accept_all(void *user) {
    struct state *state = user;
    for (int fd; (fd = accept4(state->fd, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        (void)LOCKED(state->connections++);
        struct connection *connection = malloc(sizeof *connection);
        if (connection)
            *connection = (struct connection){.state = state, .fd = fd};
        run_detached(serve, connection);
    }
    return NULL;
}

void clear_proxies(void) {
    static const char *const names[] = {"http_proxy", "https_proxy", "all_proxy", "no_proxy",
                                        "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"};
    for (size_t i = 0; i < BR_COUNT(names); i++)
        unsetenv(names[i]);
}

int bind_loopback(int *port) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert(bind(fd, (struct sockaddr *)&address, size) == 0 &&
              getsockname(fd, (struct sockaddr *)&address, &size) == 0);
    *port = ntohs(address.sin_port);
    clear_proxies();
    return fd;
}

struct server *server_start(void) {
    struct state *state = memset(test_alloc(sizeof *state), 0, sizeof *state);
    state->requests = test_alloc(MOST_REQUESTS * sizeof *state->requests);
    state->fd = bind_loopback(&state->server.port);
    state->server.url = text_of("http://127.0.0.1:%d", state->server.port);
    ck_assert_int_eq(listen(state->fd, SOMAXCONN), 0);
    run_detached(accept_all, state);
    return &state->server;
}

void server_script(struct server *server, const char *prefix, const struct reply *replies,
                   size_t count) {
    struct state *state = state_of(server);
    ck_assert(count <= MOST_REPLIES && state->script_count < MOST_SCRIPTS);
    pthread_mutex_lock(&mutex);
    struct script *script = &state->scripts[state->script_count++];
    *script = (struct script){.prefix = prefix, .count = count};
    memcpy(script->replies, replies, count * sizeof *replies);
    pthread_mutex_unlock(&mutex);
}

void server_decide(struct server *server, struct reply (*decide)(const struct request *request)) {
    (void)LOCKED(state_of(server)->decide = decide);
}

void server_close_idle(struct server *server, unsigned ms) {
    (void)LOCKED(state_of(server)->idle_ms = ms);
}

struct reply redirect_to(const char *location) {
    return (struct reply){.status = 302, .headers = text_of("Location: %s\r\n", location)};
}

size_t request_count(struct server *server) {
    return LOCKED(state_of(server)->request_count);
}

struct request request_at(struct server *server, size_t index) {
    ck_assert_uint_lt(index, request_count(server));
    return state_of(server)->requests[index];
}

char *targets(struct server *server) {
    char *joined = test_alloc(1);
    for (size_t i = 0; i < request_count(server); i++)
        joined = text_of("%s%s%s", joined, i ? " " : "", request_at(server, i).target);
    return joined;
}

unsigned open_requests(struct server *server) {
    return LOCKED(state_of(server)->open);
}

unsigned most_open(struct server *server) {
    return LOCKED(state_of(server)->most_open);
}

unsigned most_open_anywhere(void) {
    return LOCKED(peak_anywhere);
}

unsigned connection_count(struct server *server) {
    return LOCKED(state_of(server)->connections);
}

void list_urls(const char *list, const char *url, const char *prefix, unsigned count) {
    FILE *file = fopen(list, "ae");
    ck_assert_ptr_nonnull(file);
    for (unsigned i = 1; i <= count; i++)
        fprintf(file, "%s%s%u\n", url, prefix, i);
    ck_assert_int_eq(fclose(file), 0);
}
