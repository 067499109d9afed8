#include "journal/place.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/path.h"
#include "http/url.h"

const char *br__places_find(struct br_places *places, const char *path) {
    if (!places->journal_folder) {
        char *journal = br__path_resolve(places->journal_path);
        places->journal_folder = journal ? br__path_folder(journal) : NULL;
        free(journal);
    }
    const char *home = places->journal_folder;
    const char *place = home ? br__locator_place(&places->locator, path) : NULL;
    if (!place)
        return NULL;
    size_t length = strlen(home);
    return strncmp(place, home, length) == 0 && place[length] == '/' ? place + length + 1 : place;
}

uint64_t br__places_source_id(struct br_places *places, const char *name) {
    struct br_buf text = {0};
    if (br__url_has_scheme(name)) {
        br__url_add_without_credentials(&text, name);
    } else if (br__path_is_pipe(name)) {
        br__buf_add_text(&text, "-");
    } else {
        const char *place = br__places_find(places, name);
        br__buf_add_text(&text, place ? place : "");
        text.failed |= !place;
    }
    /* A folder may be named with a slash or without. */
    while (text.length && text.data[text.length - 1] == '/')
        text.length--;
    uint64_t id = br__hash_text(0, br__buf_text(&text)) | 1;
    id = text.failed ? 0 : id;
    br__buf_release(&text);
    return id;
}

void br__places_release(struct br_places *places) {
    free(places->journal_folder);
    br__locator_release(&places->locator);
}
