/* The body for --form: application/x-www-form-urlencoded, or multipart/form-data. */
#ifndef BR_STEP_RESHAPE_FORM_H
#define BR_STEP_RESHAPE_FORM_H

#include "config/settings.h"
#include "step/reshape/shape.h"

struct br_form_field {
    const char *name;
    size_t name_length;
    struct br_shape_node *value; /**< NULL for the item's own content. */
};

/** It lies in the memory of its shape. */
struct br_form {
    const struct br_reshape_settings *settings;
    struct br_form_field *fields;
};

struct br_error *br__form_compile(struct br_form *form, struct br_shape *shape,
                                  const struct br_reshape_settings *settings);

/** Any thread. Sets *file_at to where the content of the item's file goes, if it goes in. */
struct br_error *br__form_add(struct br_buf *out, const struct br_form *form,
                              struct br_subject *subject, size_t *file_at);

#endif
