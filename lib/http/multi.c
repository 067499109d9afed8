/*
 * libcurl asks to stop watching a connection after each reply, and to watch it again for the next
 * request. Obeying would cost two system calls a request, so a watch stays on until its socket
 * closes or wakes the loop unasked. That is safe only where we see the close, which is for a socket
 * that has carried a request. libcurl closes others without a word.
 */
#include "http/multi.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "async/next_tick.h"
#include "base/buf.h"

struct watch {
    uv_poll_t poll;
    struct br_multi *multi;
    curl_socket_t fd;
    int events; /* that `poll` is started for */
    bool wanted, is_connection;
};

struct br_multi {
    CURLM *handle;
    br_multi_done_fn *done;
    struct br_scope scope;
    struct br_timer *timer;
    struct br_next_tick *next_tick;
    struct watch **watches; /* by descriptor */
    size_t watch_count;
    struct br_buf corked; /* of curl_socket_t */
};

struct action {
    struct br_multi *multi;
    curl_socket_t fd;
    int events;
};

static void set_cork(curl_socket_t fd, int is_on) {
    setsockopt(fd, IPPROTO_TCP, TCP_CORK, &is_on, sizeof is_on);
}

static void uncork_all(struct br_multi *multi) {
    const curl_socket_t *sockets = (void *)multi->corked.data;
    for (size_t i = 0; i < multi->corked.length / sizeof *sockets; i++)
        set_cork(sockets[i], false);
    br__buf_clear(&multi->corked);
}

static void act(void *user) {
    const struct action *action = user;
    int running;
    br__curl.multi_socket_action(action->multi->handle, action->fd, action->events, &running);
    uncork_all(action->multi);
}

static void on_timeout(void *user) {
    struct br_multi *multi = user;
    act(&(struct action){.multi = multi, .fd = CURL_SOCKET_TIMEOUT});
    int left;
    for (CURLMsg *message; (message = br__curl.multi_info_read(multi->handle, &left));) {
        char *owner;
        br__curl.easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &owner);
        multi->done(owner, message->data.result);
    }
}

static int set_timer(CURLM *handle, long ms, void *user) {
    (void)handle;
    struct br_multi *multi = user;
    if (ms == 0)
        br__next_tick_ask(multi->next_tick);
    else if (ms > 0)
        br_timer_start(multi->timer, (uint64_t)ms, 0);
    else
        br_timer_stop(multi->timer);
    return 0;
}

static void on_poll(uv_poll_t *poll, int status, int events) {
    struct watch *watch = BR_CONTAINER(poll, struct watch, poll);
    if (status < 0 || !watch->wanted) {
        uv_poll_stop(poll);
        watch->events = 0;
    }
    if (!watch->wanted)
        return;
    struct action action = {.multi = watch->multi, .fd = watch->fd};
    if (status < 0)
        action.events |= CURL_CSELECT_ERR;
    if (events & UV_READABLE)
        action.events |= CURL_CSELECT_IN;
    if (events & UV_WRITABLE)
        action.events |= CURL_CSELECT_OUT;
    /* Replies that arrive together end together, so that the next requests go out together. That
     * way they share one write to the journal, and a server nearby is woken once and not for each.
     */
    br__next_tick_ask(watch->multi->next_tick);
    br_scope_call(&watch->multi->scope, act, &action);
}

static struct watch *find_watch(const struct br_multi *multi, curl_socket_t fd) {
    return (size_t)fd < multi->watch_count ? multi->watches[fd] : NULL;
}

static void free_watch(uv_handle_t *poll) {
    free(BR_CONTAINER(poll, struct watch, poll));
}

static void remove_watch(struct br_multi *multi, curl_socket_t fd) {
    struct watch *watch = find_watch(multi, fd);
    if (!watch)
        return;
    multi->watches[fd] = NULL;
    uv_close((uv_handle_t *)&watch->poll, free_watch);
}

static bool make_room(struct br_multi *multi, curl_socket_t fd) {
    if ((size_t)fd < multi->watch_count)
        return true;
    size_t count = 2 * (size_t)fd + 1;
    struct watch **watches = realloc(multi->watches, count * sizeof *watches);
    if (!watches)
        return false;
    memset(watches + multi->watch_count, 0, (count - multi->watch_count) * sizeof *watches);
    multi->watches = watches;
    multi->watch_count = count;
    return true;
}

static struct watch *add_watch(struct br_multi *multi, curl_socket_t fd) {
    struct watch *watch = make_room(multi, fd) ? calloc(1, sizeof *watch) : NULL;
    if (!watch ||
        uv_poll_init_socket(br_runtime_loop(multi->scope.runtime), &watch->poll, fd) < 0) {
        free(watch);
        return NULL;
    }
    /* An idle connection must not keep the loop alive; a busy one has its transfer's timer. */
    uv_unref((uv_handle_t *)&watch->poll);
    watch->multi = multi;
    watch->fd = fd;
    return multi->watches[fd] = watch;
}

static bool has_carried_request(CURL *easy, curl_socket_t fd) {
    char *owner = NULL;
    br__curl.easy_getinfo(easy, CURLINFO_PRIVATE, &owner);
    int port = owner ? ((struct br_multi_owner *)(void *)owner)->local_port : 0;
    struct sockaddr_in6 local = {0}; /* whose port lies where that of an IPv4 address does */
    return port && getsockname(fd, (struct sockaddr *)&local, &(socklen_t){sizeof local}) == 0 &&
           local.sin6_family != AF_UNIX && ntohs(local.sin6_port) == port;
}

static int set_watch(CURL *easy, curl_socket_t fd, int what, void *user, void *assigned) {
    (void)assigned;
    struct br_multi *multi = user;
    struct watch *watch = find_watch(multi, fd);
    if (what == CURL_POLL_REMOVE) {
        if (watch && watch->is_connection)
            watch->wanted = false;
        else
            remove_watch(multi, fd);
        return 0;
    }
    /* Failing here would end every transfer. Without its watch, this one only times out. */
    if (!watch && !(watch = add_watch(multi, fd)))
        return 0;
    int events = 0;
    if (what & CURL_POLL_IN)
        events |= UV_READABLE;
    if (what & CURL_POLL_OUT)
        events |= UV_WRITABLE;
    if (events != watch->events)
        uv_poll_start(&watch->poll, events, on_poll);
    watch->events = events;
    watch->wanted = true;
    watch->is_connection = watch->is_connection || has_carried_request(easy, fd);
    return 0;
}

static curl_socket_t open_socket(void *user, curlsocktype purpose, struct curl_sockaddr *address) {
    (void)user, (void)purpose;
    return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

static int close_socket(void *user, curl_socket_t fd) {
    remove_watch(user, fd);
    return close(fd);
}

struct br_multi *br__multi_new(struct br_runtime *runtime, size_t connections,
                               br_multi_done_fn *done) {
    struct br_multi *multi = calloc(1, sizeof *multi);
    if (!multi)
        return NULL;
    multi->done = done;
    multi->next_tick = br__next_tick_new(runtime, on_timeout, multi);
    br_scope_open(&multi->scope, runtime, "http");
    multi->timer = br_timer_new(runtime, on_timeout, multi);
    if (!multi->next_tick || !multi->timer || !(multi->handle = br__curl.multi_init())) {
        br__multi_free(multi);
        return NULL;
    }
    br__curl.multi_setopt(multi->handle, CURLMOPT_SOCKETFUNCTION, set_watch);
    br__curl.multi_setopt(multi->handle, CURLMOPT_SOCKETDATA, multi);
    br__curl.multi_setopt(multi->handle, CURLMOPT_TIMERFUNCTION, set_timer);
    br__curl.multi_setopt(multi->handle, CURLMOPT_TIMERDATA, multi);
    br__curl.multi_setopt(multi->handle, CURLMOPT_MAXCONNECTS, (long)connections);
    return multi;
}

void br__multi_stop_multiplexing(struct br_multi *multi) {
    br__curl.multi_setopt(multi->handle, CURLMOPT_PIPELINING, (long)CURLPIPE_NOTHING);
}

void br__multi_free(struct br_multi *multi) {
    if (!multi)
        return;
    if (multi->handle)
        br__curl.multi_cleanup(multi->handle);
    for (size_t fd = 0; fd < multi->watch_count; fd++)
        remove_watch(multi, (curl_socket_t)fd);
    free(multi->watches);
    br__buf_release(&multi->corked);
    br_timer_free(multi->timer);
    br_scope_close(&multi->scope);
    br__next_tick_free(multi->next_tick);
    free(multi);
}

void br__multi_adopt(struct br_multi *multi, CURL *easy) {
    br__curl.easy_setopt(easy, CURLOPT_CLOSESOCKETFUNCTION, close_socket);
    br__curl.easy_setopt(easy, CURLOPT_CLOSESOCKETDATA, multi);
    br__curl.easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_socket);
}

bool br__multi_add(struct br_multi *multi, CURL *easy) {
    return br__curl.multi_add_handle(multi->handle, easy) == CURLM_OK;
}

void br__multi_remove(struct br_multi *multi, CURL *easy) {
    br__curl.multi_remove_handle(multi->handle, easy);
}

void br__multi_cork(struct br_multi *multi, curl_socket_t fd) {
    br__buf_add(&multi->corked, &fd, sizeof fd);
    if (!multi->corked.failed)
        set_cork(fd, true);
}
