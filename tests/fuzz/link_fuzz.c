/* Input: the value of a Link header. */
#include "fuzz/fuzz.h"
#include "http/link.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *line = strndup((const char *)data, size);
    struct br_buf target = {0}, longer = {0}, again = {0};
    bool found = br__link_find_next(line, &target);
    require(found ? strstr(line, br__buf_text(&target)) && strcasestr(line, "next")
                  : !target.length);
    /* Another link before it changes nothing. */
    br__buf_printf(&longer, "<a>; title=\"<b>; rel=next\"; rel=prev, %s", line);
    require(br__link_find_next(br__buf_text(&longer), &again) == found);
    require_same(&target, &again);
    br__buf_release(&longer);
    free(line);
    return 0;
}
