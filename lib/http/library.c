#include "http/library.h"

#include "base/loader.h"

struct br_curl br__curl;

static struct br_error *start(void) {
    if (br__curl.global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return br_error_new(BR_UNSUPPORTED, "libcurl cannot start");
    return NULL;
}

#define SYMBOL(name) {"curl_" #name, &br__curl.name},

struct br_error *br__curl_load(void) {
    static const struct br_symbol symbols[] = {BR_CURL_FUNCTIONS(SYMBOL){0}};
    static struct br_library library = {.file = "libcurl.so.4",
                                        .need = "URLs need libcurl 7.87 or later",
                                        .symbols = symbols,
                                        .start = start};
    return br__library_load(&library);
}
