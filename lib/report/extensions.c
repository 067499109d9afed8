#include "report/extensions.h"

#include <ctype.h>

#include "base/path.h"

void br__extensions_add(struct br_extensions *extensions, const char *name) {
    struct br_extension_count wanted = {0}, *counts = extensions->counts;
    const char *extension = br__path_extension(name);
    size_t length = strcspn(extension, "?#");
    if (length >= sizeof wanted.extension)
        return;
    for (size_t i = 0; i < length; i++)
        wanted.extension[i] = (char)tolower((unsigned char)extension[i]);

    size_t place = 0;
    while (counts[place].count && strcmp(counts[place].extension, wanted.extension) != 0)
        if (++place == BR_COUNTED_EXTENSIONS)
            return;
    wanted.count = counts[place].count + 1;
    for (; place && counts[place - 1].count < wanted.count; place--)
        counts[place] = counts[place - 1];
    counts[place] = wanted;
}
