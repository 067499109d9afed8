#include "text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct kept_text {
    struct kept_text *next;
    char *text;
};

const char *keep_text(struct settings *settings, const char *format, ...) {
    struct kept_text *kept = malloc(sizeof *kept);
    if (!kept)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&kept->text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        free(kept);
        return NULL;
    }
    kept->next = settings->texts;
    settings->texts = kept;
    return kept->text;
}

void release_texts(struct settings *settings) {
    for (struct kept_text *kept; (kept = settings->texts);) {
        settings->texts = kept->next;
        free(kept->text);
        free(kept);
    }
}
