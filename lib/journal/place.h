/* Names for files that hold however a path is spelled, and when it moves with the journal. */
#ifndef BR_JOURNAL_PLACE_H
#define BR_JOURNAL_PLACE_H

#include "config/manifest.h"

/** Set `journal_path`, and zero the rest. */
struct br_places {
    const char *journal_path;
    char *journal_folder;
    struct br_locator locator;
};

/** The resolved path, from the journal's folder if it is below that. NULL when out of memory. */
const char *br__places_find(struct br_places *places, const char *path);

/** What a file, folder, URL or pipe is known by as a source. 0 when out of memory. */
uint64_t br__places_source_id(struct br_places *places, const char *name);

void br__places_release(struct br_places *places);

#endif
