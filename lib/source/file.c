/* One named file or URL, or the content on standard input. */
#include <stdlib.h>

#include "base/path.h"
#include "item/url.h"
#include "source/source.h"

static struct br_error *fill(struct br_source *source, struct br_intake *intake) {
    const char *name = source->name;
    source->ended = true;
    if (strcmp(name, "-") == 0)
        return br__intake_add_named(intake, br__item_new(BR_ITEM_STANDARD_INPUT, name, 1), name);
    if (br__url_has_scheme(name))
        return br__intake_add_url(intake, name);
    struct stat status;
    return br__intake_add_file(
        intake, (struct br_found_file){
                    .path = name,
                    .relative = (size_t)(br__path_base(name) - name),
                    .may_be_link = lstat(name, &status) == 0 && S_ISLNK(status.st_mode),
                });
}

static void free_source(struct br_source *source) {
    free(source);
}

struct br_source *br__file_source_new(const char *name) {
    struct br_source *source = malloc(sizeof *source);
    if (source)
        *source = (struct br_source){.fill = fill, .free = free_source, .name = name};
    return source;
}
