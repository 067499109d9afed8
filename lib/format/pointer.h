/* JSON pointers (RFC 6901). */
#ifndef BR_FORMAT_POINTER_H
#define BR_FORMAT_POINTER_H

#include "format/value.h"

/** The length of the step that starts at the "/" of `pointer`, that slash included. */
size_t br__pointer_step(const char *pointer, size_t length);

/** Whether a step, as br__pointer_step() measures it, names `key`. */
bool br__pointer_names(const char *step, size_t step_length, const char *key, size_t key_length);

/** NULL if nothing is there. An empty pointer gives `root`. */
const struct br_value *br__pointer_find(const struct br_value *root, const char *pointer,
                                        size_t length);

/** The element of an array that a step names; SIZE_MAX if it is no index. */
size_t br__pointer_index(const char *step, size_t length);

#endif
