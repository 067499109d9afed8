/* A real nginx, for TLS and HTTP/2. See nginx.sh for what it serves. */
#ifndef TESTS_SUPPORT_NGINX_H
#define TESTS_SUPPORT_NGINX_H

struct nginx {
    const char *http, *https; /**< Such as "https://127.0.0.1:4000". */
    int https_port;
};

/** Runs in the folder "nginx" until the test ends, with the file "nginx/www/small" to serve. */
struct nginx nginx_start(void);

#endif
