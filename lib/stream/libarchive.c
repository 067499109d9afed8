#include "stream/libarchive.h"

#include <locale.h>
#include <string.h>

#include "base/loader.h"

struct br_libarchive br__libarchive;

static locale_t utf8_locale;

static struct br_error *start(void) {
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    return utf8_locale ? NULL : br_error_new(BR_UNSUPPORTED, "archives need the locale C.UTF-8");
}

#define SYMBOL(name) {"archive_" #name, &br__libarchive.archive_##name},

struct br_error *br__libarchive_load(void) {
    static const struct br_symbol symbols[] = {BR_LIBARCHIVE_FUNCTIONS(SYMBOL){0}};
    static struct br_library library = {.file = "libarchive.so.13",
                                        .need = "archives need libarchive",
                                        .symbols = symbols,
                                        .start = start};
    return br__library_load(&library);
}

/* A name that is not UTF-8 is kept as its bytes, as a file's is, unless the entry has lost it. */
static bool is_only_odd_name(struct archive *handle, struct archive_entry *entry) {
    const char *cause = br__libarchive.archive_error_string(handle);
    return cause && strstr(cause, "can't be converted") &&
           br__libarchive.archive_entry_pathname(entry);
}

int br__libarchive_next_header(struct archive *handle, struct archive_entry **entry) {
    locale_t before = uselocale(utf8_locale);
    int status = br__libarchive.archive_read_next_header(handle, entry);
    if (status == ARCHIVE_WARN && is_only_odd_name(handle, *entry))
        status = ARCHIVE_OK;
    /* The entry converts its name when it is first asked for it, and keeps the result. */
    if (status == ARCHIVE_OK)
        br__libarchive.archive_entry_pathname(*entry);
    uselocale(before);
    return status;
}
