/* The files that the checksum list names, when there is no other source. */
#include <stdlib.h>

#include "source/source.h"

struct listed {
    struct br_source source;
    size_t next;
};

static struct br_error *fill(struct br_source *source, struct br_intake *intake) {
    struct listed *listed = BR_CONTAINER(source, struct listed, source);
    const struct br_manifest *manifest = &intake->plan->manifest;
    struct br_error *err = NULL;
    while (!err && !br__intake_full(intake) && listed->next < manifest->count) {
        const struct br_listed_file *file = &manifest->files[listed->next++];
        const char *below = file->checksum->name + br__intake_listed_relative(file->checksum->name);
        err = br__intake_add_file(
            intake, (struct br_found_file){.path = file->path,
                                           .listed = file,
                                           .relative = strlen(file->path) - strlen(below)});
    }
    source->ended = listed->next == manifest->count;
    return err;
}

static void free_listed(struct br_source *source) {
    free(BR_CONTAINER(source, struct listed, source));
}

struct br_source *br__manifest_source_new(const char *name) {
    struct listed *listed = calloc(1, sizeof *listed);
    if (!listed)
        return NULL;
    listed->source = (struct br_source){.fill = fill, .free = free_listed, .name = name};
    return &listed->source;
}
