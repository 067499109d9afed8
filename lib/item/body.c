#include "item/body.h"

#include <stdlib.h>
#include <unistd.h>

struct br_body *br__body_new(void) {
    struct br_body *body = malloc(sizeof *body);
    if (body)
        *body = (struct br_body){.refs = 1};
    return body;
}

struct br_body *br__body_ref(struct br_body *body) {
    if (body)
        atomic_fetch_add(&body->refs, 1);
    return body;
}

void br__body_release(struct br_body *body) {
    if (!body || atomic_fetch_sub(&body->refs, 1) != 1)
        return;
    if (body->path)
        unlink(body->path);
    free(body->path);
    free(body->name);
    br__buf_release(&body->bytes);
    free(body);
}
