#include "support/nginx.h"

#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/cli.h"
#include "support/server.h"

static struct run process;

static void stop(void) {
    kill(process.pid, SIGKILL);
    waitpid(process.pid, NULL, 0);
}

/* While it is bound this way, nginx can take the port but no other program is handed it. */
static int reserve_port(void) {
    int port, fd = bind_loopback(&port);
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    return port;
}

struct nginx nginx_start(void) {
    int http = reserve_port(), https = reserve_port();
    write_file("nginx/www/small", "hello\n");
    process = sh_start("exec \"$FIXTURES/../tests/support/nginx.sh\" nginx %d %d", http, https);
    atexit(stop);
    /* It writes this file once it listens. */
    wait_until(file_exists("nginx/nginx.pid") || waitpid(process.pid, NULL, WNOHANG));
    ck_assert_msg(file_exists("nginx/nginx.pid"), "nginx did not start: %s",
                  read_file(text_of("%s.err", process.capture), NULL));
    return (struct nginx){.http = text_of("http://127.0.0.1:%d", http),
                          .https = text_of("https://127.0.0.1:%d", https),
                          .https_port = https};
}
