#include "step/request/labels.h"

#include <stdlib.h>
#include <strings.h>
#include <time.h>

#include "http/disposition.h"
#include "http/library.h"
#include "stream/unpack.h"

/* The content may change again within the second that the date names, and the date not show it. */
static const char *reliable_date(const struct br_exchange *exchange) {
    const char *date = br__exchange_header(exchange, "Date", 0);
    time_t now = date ? br__curl.getdate(date, NULL) : time(NULL);
    const char *modified = br__exchange_header(exchange, "Last-Modified", 0);
    time_t then = modified ? br__curl.getdate(modified, NULL) : -1;
    return then >= 0 && then < now ? modified : NULL;
}

static bool take_validators(struct br_download *download, const struct br_exchange *exchange) {
    return br__download_set_label(download, BR_LABEL_MODIFIED, reliable_date(exchange)) &&
           br__download_set_label(download, BR_LABEL_ETAG,
                                  br__exchange_header(exchange, "ETag", 0));
}

struct br_error *br__labels_take(struct br_download *download, const struct br_exchange *exchange,
                                 bool with_validators) {
    download->stored = (struct br_stamp){0};
    download->matches_checksum = false;
    for (enum br_label label = 0; label < BR_LABEL_COUNT; label++)
        br__download_set_label(download, label, NULL);
    struct br_buf name = {0};
    br__disposition_add_filename(&name, br__exchange_header(exchange, "Content-Disposition", 0));
    bool fits = !name.failed &&
                br__download_set_label(download, BR_LABEL_FILENAME, br__buf_text(&name)) &&
                br__download_set_label(download, BR_LABEL_TYPE,
                                       br__exchange_header(exchange, "Content-Type", 0)) &&
                (!with_validators || take_validators(download, exchange));
    br__buf_release(&name);
    return fits ? NULL : br_error_no_memory();
}

/* Any other value is taken for a mistake of the server's, such as "UTF-8". */
struct br_error *br__labels_take_encoding(struct br_download *download,
                                          const struct br_exchange *exchange) {
    static const char *const unreadable[] = {"br", "deflate", "compress"};
    const char *encoding = br__exchange_header(exchange, "Content-Encoding", 0);
    download->encoding = br__packing_named(encoding);
    for (size_t i = 0; encoding && i < BR_COUNT(unreadable); i++)
        if (strcasecmp(encoding, unreadable[i]) == 0)
            return br_error_new(BR_UNSUPPORTED,
                                "the Content-Encoding '%s' cannot be undone; to save the bytes as "
                                "they come, add -H 'Accept-Encoding: %s'",
                                unreadable[i], unreadable[i]);
    return NULL;
}

struct br_error *br__labels_renew(struct br_download *download,
                                  const struct br_exchange *exchange) {
    const char *etag = br__exchange_header(exchange, "ETag", 0);
    if (etag && !br__download_set_label(download, BR_LABEL_ETAG, etag))
        return br_error_no_memory();
    const char *modified = br__exchange_header(exchange, "Last-Modified", 0);
    const char *known = download->labels[BR_LABEL_MODIFIED];
    if (!modified || (known && strcmp(modified, known) == 0))
        return NULL;
    return br__download_set_label(download, BR_LABEL_MODIFIED, reliable_date(exchange))
               ? NULL
               : br_error_no_memory();
}

const char *br__labels_strong_validator(const struct br_download *download,
                                        const struct br_exchange *exchange) {
    const char *ranges = br__exchange_header(exchange, "Accept-Ranges", 0);
    if (ranges && strcasecmp(ranges, "none") == 0)
        return NULL;
    if (!br__exchange_header(exchange, "ETag", 0))
        return download->labels[BR_LABEL_MODIFIED];
    const char *etag = download->labels[BR_LABEL_ETAG];
    return etag && strncasecmp(etag, "W/", 2) != 0 ? etag : NULL;
}

/* Reads the digits at *text and the character `after` them. */
static bool read_number(const char **text, char after, uint64_t *number) {
    size_t digits = strspn(*text, "0123456789");
    *number = strtoull(*text, NULL, 10);
    bool is_number = digits && *number < INT64_MAX && (*text)[digits] == after;
    *text += digits + 1;
    return is_number;
}

bool br__reply_range(const struct br_exchange *exchange, struct br_byte_range *range) {
    uint64_t announced = br__exchange_announced_length(exchange), last;
    const char *text = br__exchange_header(exchange, "Content-Range", 0);
    if (!text || strncasecmp(text, "bytes ", strlen("bytes ")) != 0)
        return false;
    text += strlen("bytes ");
    if (!read_number(&text, '-', &range->start) || !read_number(&text, '/', &last) ||
        !read_number(&text, '\0', &range->total))
        return false;
    range->end = last + 1;
    return range->start < range->end && range->end <= range->total &&
           (!announced || announced == range->end - range->start);
}
