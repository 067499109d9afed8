#include "config/callbacks.h"

#include "base/buf.h"

void br__notice(const struct br_callbacks *callbacks, const char *format, ...) {
    if (!callbacks->on_notice)
        return;
    struct br_buf text = {0};
    va_list arguments;
    va_start(arguments, format);
    br__buf_vprintf(&text, format, arguments);
    va_end(arguments);
    callbacks->on_notice(br__buf_text(&text), callbacks->user);
    br__buf_release(&text);
}
