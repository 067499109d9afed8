/* How the sources of a post job hand their items to the journal's sender. */
#ifndef BR_SOURCE_POST_SENDING_H
#define BR_SOURCE_POST_SENDING_H

#include "source/post/filled_address.h"
#include "source/source.h"

/** Fills in what the sender needs to know of the file, pipe or URL at `path`. */
struct br_error *br__sending_describe(struct br_intake *intake, const char *path,
                                      const struct br_stamp *stamp, struct br_delivery *delivery);

/** Each of these takes the item, which has its index. */
struct br_error *br__sending_add(struct br_intake *intake, const struct br_candidate *candidate);

/** For an item that --stored names. `file` is set unless it is a record. */
struct br_error *br__sending_confirm(struct br_intake *intake, const struct br_candidate *candidate,
                                     const struct br_delivery *file);

/** For a file that goes whole, and so is a delivery of its own. Its key is that of format 1. */
struct br_error *br__sending_add_file(struct br_intake *intake, struct br_item *item);

/** Once the sources are over, even after `err`, which it takes. Adds the files that were slow. */
struct br_error *br__sending_end(struct br_intake *intake, struct br_error *err);

#endif
