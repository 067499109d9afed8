#include "stream/whole_text.h"

#include "base/text.h"
#include "stream/file.h"

struct br_error *br__whole_text_read(struct br_stream *stream, const char *encoding,
                                     struct br_tools *tools, struct br_buf *out) {
    struct br_buf storage = {0};
    struct br_window window = br__window_over(stream, &storage);
    struct br_error *err = br__decode_window(&window, encoding, tools, &(struct br_encoding){0});
    while (!err && !window.ended && window.length <= BR_LONGEST_WHOLE_TEXT)
        err = br__window_extend(&window, BR_LONGEST_WHOLE_TEXT + 1);
    if (!err && window.length > BR_LONGEST_WHOLE_TEXT)
        err = br_error_new(BR_TOO_LARGE, "it is longer than %s",
                           br__text_size(BR_LONGEST_WHOLE_TEXT).text);
    if (!err)
        br__buf_add(out, window.text, window.length);
    br__buf_release(&storage);
    return err ? err : br__buf_error(out);
}

struct br_error *br__whole_text_load(const char *path, struct br_buf *out) {
    struct br_file file;
    struct br_tools tools = {0};
    struct br_error *err = br__file_open_any(&file, path, NULL);
    if (!err)
        err = br__whole_text_read(&file.stream, NULL, &tools, out);
    br__tools_release(&tools);
    br__file_close(&file);
    return err;
}
