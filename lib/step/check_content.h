/* Judges open content: a file or a body by its format, and an archive by its members. */
#ifndef BR_STEP_CHECK_CONTENT_H
#define BR_STEP_CHECK_CONTENT_H

#include "item/content.h"

/**
 * Fills the findings of the content's reading. Returns false if it, or a member, was only read.
 * With `needs_reader` that is a problem too.
 */
bool br__check_content(struct br_content *content, bool needs_reader);

#endif
