#include "item/origin.h"

#include <stdlib.h>

static void free_columns(const struct br_frame *frame) {
    if (frame->columns)
        frame->free_columns(frame->columns);
}

struct br_origin *br__origin_new(const char *name, struct br_frame frame) {
    size_t name_size = strlen(name) + 1;
    struct br_origin *origin = malloc(sizeof *origin + name_size + frame.head_length);
    if (!origin) {
        free_columns(&frame);
        return NULL;
    }
    *origin = (struct br_origin){.shared.refs = 1, .frame = frame};
    memcpy(origin->name, name, name_size);
    origin->frame.head = memcpy(origin->name + name_size, frame.head, frame.head_length);
    return origin;
}

struct br_origin *br__origin_ref(struct br_origin *origin) {
    if (origin)
        br__shared_ref(&origin->shared, 1);
    return origin;
}

void br__origin_release(struct br_origin *origin) {
    if (!origin || !br__shared_unref(&origin->shared, 1))
        return;
    free_columns(&origin->frame);
    free(origin->archive);
    br__source_tally_release(origin->tally);
    free(origin);
}
