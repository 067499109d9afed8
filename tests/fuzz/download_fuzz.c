/* Input: a --save-as template, a URL's path, a Content-Disposition and a line of an index. */
#include "fuzz/fuzz.h"
#include "http/disposition.h"
#include "item/save_as.h"
#include "mirror/mirror.h"

static void require_below_folder(struct br_buf *name) {
    char *rest = (char *)br__buf_text(name);
    require(strlen(rest) == name->length);
    for (const char *segment; (segment = strsep(&rest, "/"));)
        require(segment[strspn(segment, ".")] && !br__mirror_uses_name(segment));
}

static void check_name(const char *template, const char *url, const char *offered) {
    struct br_item *item = br__item_new(BR_ITEM_URL, url, strlen(url));
    struct br_wanted_name wanted = {0};
    struct br_buf suffixed = {0};
    struct br_error *err = br__save_as_check(template, false);
    if (!err)
        err = br__save_as_fill(&wanted, template, item, offered);
    if (!err) {
        br__filename_add_suffixed(&suffixed, br__buf_text(&wanted.text), url, 1);
        require(br__filename_is_suffixed(br__buf_text(&suffixed), br__buf_text(&wanted.text)));
        require_below_folder(&suffixed);
        if (!wanted.is_altered)
            require_below_folder(&wanted.text);
    }
    br_error_free(err);
    br__buf_release(&suffixed);
    br__buf_release(&wanted.text);
    br__item_free(item);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct bytes input = {(const char *)data, size};
    char *template = take_text(&input), *path = take_text(&input), *header = take_text(&input);
    char *line = take_text(&input);
    struct br_buf url = {0}, offered = {0};
    br__buf_printf(&url, "http://%s", path);
    br__disposition_add_filename(&offered, header);
    check_name(template, br__buf_text(&url), br__buf_text(&offered));
    br__index_entry_read(&(struct br_index_entry){0}, line, strlen(line));
    br__buf_release(&url);
    br__buf_release(&offered);
    free(template);
    free(path);
    free(header);
    free(line);
    return 0;
}
