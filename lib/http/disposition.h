#ifndef BR_HTTP_DISPOSITION_H
#define BR_HTTP_DISPOSITION_H

#include "base/buf.h"

/**
 * Adds the file name that a Content-Disposition gives, without any folder. It adds nothing for
 * NULL, for a hidden name or for one with a control character.
 */
void br__disposition_add_filename(struct br_buf *out, const char *header);

#endif
