/* A scripted HTTP/1.1 server on loopback. It runs on threads of the test, until the test ends. */
#ifndef TESTS_SUPPORT_SERVER_H
#define TESTS_SUPPORT_SERVER_H

#include "support/test.h"

/** All zero is a 200 whose body is the request's target. */
struct reply {
    int status;
    const char *headers; /**< Lines that each end in "\r\n". */
    const char *body;
    size_t length;     /**< Of a `body` that holds a NUL. */
    uint64_t size;     /**< Unless 0, the body is this many bytes of "x". */
    uint64_t promised; /**< Unless 0, the Content-Length, whatever is sent. */
    unsigned delay_ms;
    const char *raw; /**< Sent in place of all the above. */
    enum {
        THEN_GO_ON,
        THEN_HANG_UP,
        THEN_STALL, /**< Until the client hangs up. */
        THEN_FLOOD, /**< The body never ends. */
    } then;
};

#define SILENCE ((struct reply){.raw = "", .then = THEN_STALL})
#define HANG_UP ((struct reply){.raw = "", .then = THEN_HANG_UP})

struct request {
    char *target; /**< As in the request line. */
    char *head;   /**< The request line and the headers. */
    char *body;
    unsigned number_on_connection; /**< From 1. */
    double ms;                     /**< When it came, by server_clock_ms(). */
};

struct server {
    const char *url; /**< Such as "http://127.0.0.1:4000". */
    int port;
};

/** Also clears the proxy variables, so that nothing leaves this machine. */
struct server *server_start(void);
void clear_proxies(void);

/** A socket that is bound to a free port on loopback, and refuses connections until it listens. */
int bind_loopback(int *port);

/** Each target that starts with `prefix` gets these replies in turn, and then the last again. */
#define script(server, prefix, ...)                                                                \
    server_script(server, prefix, (struct reply[]){__VA_ARGS__},                                   \
                  sizeof((struct reply[]){__VA_ARGS__}) / sizeof(struct reply))
void server_script(struct server *server, const char *prefix, const struct reply *replies,
                   size_t count);

/** Has `decide` answer every request, one at a time, in place of the scripts. */
void server_decide(struct server *server, struct reply (*decide)(const struct request *request));

/** Closes a connection without a word once it has been idle for `ms`. 0 never does. */
void server_close_idle(struct server *server, unsigned ms);

double server_clock_ms(void);

struct reply redirect_to(const char *location);

/** How many requests have come, and one of them, in order of arrival. */
size_t request_count(struct server *server);
struct request request_at(struct server *server, size_t index);

/** The targets of all requests, joined by spaces. */
char *targets(struct server *server);

/** How many requests it has now, the most it had at once, and the most that all servers had. */
unsigned open_requests(struct server *server);
unsigned most_open(struct server *server);
unsigned most_open_anywhere(void);

unsigned connection_count(struct server *server);

/** Adds "URL/prefixN" to a list, for N from 1 to `count`. */
void list_urls(const char *list, const char *url, const char *prefix, unsigned count);

#endif
