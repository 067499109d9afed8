/* URI references (RFC 3986) and their international form (RFC 3987). */
#ifndef BR_SCHEMA_STRINGS_URI_H
#define BR_SCHEMA_STRINGS_URI_H

#include "base/buf.h"

/** Adds `reference` resolved against the absolute `base`, without any fragment. */
void br__uri_add_resolved(struct br_buf *out, const char *base, const char *reference,
                          const char *end);

/** Adds the file: address of an absolute path. */
void br__uri_add_file(struct br_buf *out, const char *path);

/** The path in a file: address on this machine, still escaped; NULL for any other address. */
const char *br__uri_file_path(const char *uri);

enum br_uri_form { BR_URI_RELATIVE = 1, BR_URI_INTERNATIONAL = 2 };

/** `allowed` is a set of enum br_uri_form. */
bool br__uri_is_valid(const char *text, const char *end, unsigned allowed);

/** RFC 6570. */
bool br__uri_is_template(const char *text, const char *end);

bool br__uri_is_ipv4(const char *text, const char *end);
bool br__uri_is_ipv6(const char *text, const char *end);

#endif
