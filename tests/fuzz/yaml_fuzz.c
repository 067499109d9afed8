/* Input: a byte of options, then YAML. */
#include <dlfcn.h>
#include <libfyaml.h>

#include "fuzz/fuzz.h"

/* The sanitizer's header is not there unless its runtime is installed. */
void disable_leak_check(void) __asm__("__lsan_disable");
void enable_leak_check(void) __asm__("__lsan_enable");

/* libfyaml 0.7 leaks a buffer here, for a scalar with many blank lines in a row. */
const char *fy_token_get_text(struct fy_token *fyt, size_t *lenp) {
    static __typeof__(fy_token_get_text) *get_text;
    if (!get_text)
        get_text = dlsym(RTLD_NEXT, "fy_token_get_text");
    disable_leak_check();
    const char *text = get_text(fyt, lenp);
    enable_leak_check();
    return text;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct bytes input = {(const char *)data, size};
    unsigned choice = take_byte(&input);
    struct br_buf values = {0};
    struct recorder recorder = recorder_into(&values);
    struct way way = {.format = "yaml",
                      .options = {.max_size = choice & 1 ? 200 : 64 * BR_KIB},
                      .block = choice & 2 ? 1 + (choice >> 4) * 5 : 0};
    bool is_broken = read_content(input, &way, NULL);
    way.visitor = &recorder.visitor;
    /* Values can add problems, such as a key that JSON cannot have, but take none away. */
    require(read_content(input, &way, NULL) || !is_broken);
    br__buf_release(&values);
    return 0;
}
