/* Counts unchecked items by extension, in constant memory. */
#ifndef BR_REPORT_EXTENSIONS_H
#define BR_REPORT_EXTENSIONS_H

#include <batchrun/outcome.h>

enum { BR_COUNTED_EXTENSIONS = 256 };

/** Zero it to start. Extensions that come after it is full are not told apart. */
struct br_extensions {
    struct br_extension_count counts[BR_COUNTED_EXTENSIONS]; /**< The commonest first. */
};

void br__extensions_add(struct br_extensions *extensions, const char *name);

#endif
