/* From an item's stored bytes to a reader: picks the format and the schema, unpacks and converts.
 */
#ifndef BR_ITEM_CONTENT_H
#define BR_ITEM_CONTENT_H

#include "config/settings.h"
#include "item/item.h"
#include "stream/allowance.h"

/** Set `path`, and `body` if there is one, and zero the rest. */
struct br_content {
    struct br_glob_path path;       /**< It tells the format and the schema. */
    const struct br_body *body;     /**< For what the path does not tell. */
    const struct br_content *outer; /**< Of a member, the outermost archive. */
    const struct br_reader_settings *reader;
    const struct br_file *file; /**< The stored bytes; of a member, those of `outer`. */
    const struct br_format *format;
    bool has_reader;            /**< Else it is read as bytes, since nothing names its format. */
    bool is_encoded_by_charset; /**< Unless it has a byte order mark. */
    struct br_reading reading;  /**< Its visitor is the schema, if one applies. */
    struct br_unpack_stream unpack;
    struct br_counted_stream counted; /* a member's `allowance` is set before it is opened */
    struct br_tools archive_tools;    /* its members use the thread's own meanwhile */
};

struct br_content br__content_of_body(const struct br_body *body);

/** Of its body if it has one, and else of the file or pipe that it names. */
struct br_content br__content_of_item(const struct br_item *item);

struct br_format_choice br__content_choose(const struct br_content *content,
                                           const struct br_reader_settings *reader);

/** What a server is told that it is. */
const char *br__item_media_type(const struct br_item *item,
                                const struct br_reader_settings *reader);

/** Both open the stored bytes, wherever they are. */
struct br_error *br__item_open(const struct br_item *item, struct br_file *file,
                               struct br_worker *worker);
struct br_error *br__body_open(const struct br_body *body, struct br_file *file,
                               struct br_worker *worker);

/** Prepares to read `stream`, which is `file` or passes it through. Close it even on error. */
struct br_error *br__content_open(struct br_content *content,
                                  const struct br_reader_settings *reader, struct br_budget *budget,
                                  const struct br_file *file, struct br_stream *stream);

/** Leaves the findings to you. */
void br__content_close(struct br_content *content);

#endif
