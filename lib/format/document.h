/* One small file of settings, such as a schema, read whole and kept. */
#ifndef BR_FORMAT_DOCUMENT_H
#define BR_FORMAT_DOCUMENT_H

#include <batchrun/error.h>

#include "base/buf.h"
#include "base/position.h"
#include "format/value.h"

struct br_format;

struct br_document {
    const struct br_value *root;
    const char *text;
    struct br_tree tree;
    struct br_buf storage;
};

/**
 * Blocks. Reads one JSON document or, by the extension, one of another format that has values.
 * An error carries its line and column. Release `document` either way.
 */
struct br_error *br__document_load(struct br_document *document, const char *path);

/** The same, whatever the extension. `format` has documents. */
struct br_error *br__document_load_as(struct br_document *document, const char *path,
                                      const struct br_format *format);

struct br_position br__document_position(const struct br_document *document,
                                         const struct br_value *value);

void br__document_release(struct br_document *document);

#endif
