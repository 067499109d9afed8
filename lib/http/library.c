#include "http/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "base/common.h"

#define LIBRARY "libcurl.so.4"

struct br_curl br__curl;

static struct br_error *failure;

static const struct {
    const char *name;
    void *member;
} functions[] = {
#define ROW(name) {"curl_" #name, &br__curl.name},
    BR_CURL_FUNCTIONS(ROW)
#undef ROW
};

/* It is never unloaded, because a name lookup that was given up may still be running in it. */
static void load(void) {
    void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_LOCAL), *function = library;
    for (size_t i = 0; function && i < BR_COUNT(functions); i++) {
        function = dlsym(library, functions[i].name);
        memcpy(functions[i].member, &function, sizeof function);
    }
    if (!function)
        failure = br_error_new(BR_UNSUPPORTED, "URLs need libcurl 7.87 or later: %s", dlerror());
    else if (br__curl.global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        failure = br_error_new(BR_UNSUPPORTED, "libcurl cannot start");
}

struct br_error *br__curl_load(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return br_error_ref(failure);
}
