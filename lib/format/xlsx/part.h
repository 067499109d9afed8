/* One XML part of a workbook, parsed a block at a time as its member is unpacked. */
#ifndef BR_FORMAT_XLSX_PART_H
#define BR_FORMAT_XLSX_PART_H

#include "base/ascii.h"
#include "format/xml/xml.h"
#include "stream/archive.h"

#define BR_PART_BLOCK (32 * BR_KIB)

struct br_part;

/** As libxml2 gives them: five pointers for each. */
struct br_attributes {
    const xmlChar **all;
    int count;
};

struct br_attribute {
    const char *name, *uri; /**< `uri` is NULL unless the name has a prefix. */
    const char *text;       /**< Not terminated. */
    size_t length;
};

/** The handlers get the elements below the root, but none of another namespace or inside one. */
struct br_part_kind {
    const char *root;
    const char *namespaces[2]; /**< The usual one, and that of strict files. */
    /** False passes over all that the element holds, and over its end. */
    bool (*open)(struct br_part *part, const char *name, struct br_attributes attributes);
    void (*close)(struct br_part *part, const char *name); /**< Optional. */
};

#define BR_SPREADSHEET_NAMESPACES                                                                  \
    {                                                                                              \
        "http://schemas.openxmlformats.org/spreadsheetml/2006/main",                               \
            "http://purl.oclc.org/ooxml/spreadsheetml/main"                                        \
    }

/** Embed it in the state of its handlers. */
struct br_part {
    const struct br_part_kind *kind;
    struct br_member *member;
    const char *path;
    xmlParserCtxt *parser;
    struct br_error *error; /**< The first. No handler is called after it. */
    bool has_ended;
    unsigned depth;         /**< Of the element at hand. The root's is 1. */
    unsigned skipped_depth; /* of the element that is being passed over, or 0 */
    const xmlChar *known_uri;
    struct br_buf *text; /**< While a handler has set it, text is added to it. */
};

/** Starts on the member at `path`, which is borrowed. Close the part even if that fails. */
void br__part_open(struct br_part *part, const struct br_part_kind *kind,
                   struct br_archive *archive, const char *path);

/** Starts on a part whose XML you get by yourself. */
void br__part_start(struct br_part *part, const struct br_part_kind *kind, const char *path);

/** Unpacks `room` more bytes, or all that are left, and gives how many. 0 after an error. */
size_t br__part_unpack(struct br_part *part, char *into, size_t room);

/** Parses at most a block. With a length of 0, the part ends. Any one thread may call it. */
void br__part_parse(struct br_part *part, const char *text, size_t length);

/** Whether it has no error, holds no unparsed text, and is in an element that was not skipped. */
bool br__part_is_between_tags(const struct br_part *part);

/** Unpacks and parses the next block. False if the part had ended or failed before. */
bool br__part_advance(struct br_part *part);

/** Gives the part's error. */
struct br_error *br__part_close(struct br_part *part);

/** Opens a part, advances to its end, and closes it. */
struct br_error *br__part_read(struct br_part *part, const struct br_part_kind *kind,
                               struct br_archive *archive, const char *path);

/** Takes `error`, which may be NULL, and keeps it if it is the first. */
void br__part_fail(struct br_part *part, struct br_error *error);

static inline struct br_attribute br__attribute_at(struct br_attributes attributes, int index) {
    const char *const *five = (const char *const *)attributes.all + (ptrdiff_t)5 * index;
    return (struct br_attribute){five[0], five[2], five[3], (size_t)(five[4] - five[3])};
}

/** The one of this name that has no prefix. Its text is empty if there is none. */
struct br_attribute br__attribute_named(struct br_attributes attributes, const char *name);

BR_ALWAYS_INLINE bool br__attribute_is(struct br_attribute attribute, const char *text) {
    return attribute.length == strlen(text) && memcmp(attribute.text, text, strlen(text)) == 0;
}

/** Reads an index or a count. UINT32_MAX if the text is none. */
static inline uint32_t br__part_number(const char *text, size_t length) {
    if (!length || length > 9)
        return UINT32_MAX;
    uint32_t number = 0;
    for (size_t i = 0; i < length; i++) {
        if (!br__ascii_is_digit(text[i]))
            return UINT32_MAX;
        number = number * 10 + (uint32_t)(text[i] - '0');
    }
    return number;
}

#endif
