#include "base/loader.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

/*
 * Nothing is ever unloaded, because a thread that was given up may still be running in it. A
 * failure is retryable, since a good file must not be moved away for what the machine lacks.
 */
static struct br_error *load(const struct br_library *library) {
    void *handle = dlopen(library->file, RTLD_LAZY | RTLD_LOCAL), *function = handle;
    for (const struct br_symbol *symbol = library->symbols; function && symbol->name; symbol++) {
        function = dlsym(handle, symbol->name);
        memcpy(symbol->pointer, &function, sizeof function);
    }
    if (!function)
        return br_error_retryable(br_error_new(BR_UNSUPPORTED, "%s: %s", library->need, dlerror()));
    struct br_error *err = library->start ? library->start() : NULL;
    return err ? br_error_retryable(err) : NULL;
}

struct br_error *br__library_load(struct br_library *library) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    if (!atomic_load(&library->was_tried)) {
        pthread_mutex_lock(&mutex);
        if (!atomic_load(&library->was_tried))
            library->failure = load(library);
        atomic_store(&library->was_tried, true);
        pthread_mutex_unlock(&mutex);
    }
    return br_error_ref(library->failure);
}
