/* A context is an immutable chain of keys and values, so sharing one costs a single reference. */
#include "async/context.h"

#include <stdatomic.h>
#include <stdlib.h>

struct br_context {
    atomic_size_t refs;
    struct br_context *outer;
    const void *key;
    void *value;
    br_destroy_fn *destroy;
};

_Thread_local struct br_context *br__context_current;

struct br_context *br__context_ref(struct br_context *context) {
    if (context)
        atomic_fetch_add(&context->refs, 1);
    return context;
}

void br__context_release(struct br_context *context) {
    while (context && atomic_fetch_sub(&context->refs, 1) == 1) {
        struct br_context *outer = context->outer;
        if (context->destroy)
            context->destroy(context->value);
        free(context);
        context = outer;
    }
}

struct br_error *br_context_run(const void *key, void *value, br_destroy_fn *destroy,
                                br_callback_fn *callback, void *user) {
    struct br_context *outer = br__context_current, *context = malloc(sizeof *context);
    if (!context) {
        if (destroy)
            destroy(value);
        return br_error_no_memory();
    }
    *context = (struct br_context){
        .refs = 1, .outer = br__context_ref(outer), .key = key, .value = value, .destroy = destroy};
    br__context_current = context;
    callback(user);
    br__context_current = outer;
    br__context_release(context);
    return NULL;
}

void *br_context_get(const void *key) {
    for (struct br_context *context = br__context_current; context; context = context->outer)
        if (context->key == key)
            return context->value;
    return NULL;
}
