/* The files that the checksum list names, when there is no other source. */
#include "base/path.h"
#include "source/choice.h"
#include "source/found.h"

struct br_error *br__manifest_source(struct br_intake *intake, const struct br_named *named) {
    (void)named;
    const struct br_manifest *manifest = intake->settings->naming.manifest;
    struct br_error *err = NULL;
    for (size_t i = 0; !err && i < manifest->count; i++) {
        const struct br_listed_file *file = &manifest->files[i];
        const char *below = file->checksum->name + br__path_safe_start(file->checksum->name);
        err = br__found_file(intake,
                             (struct br_found_file){.path = file->path,
                                                    .relative = strlen(file->path) - strlen(below),
                                                    .found_by = BR_FOUND_BY_NAME,
                                                    .listed = file});
    }
    return err;
}
