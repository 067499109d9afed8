/* How the sources of a post job hand their items to the journal's sender. */
#ifndef BR_SOURCE_SENDING_H
#define BR_SOURCE_SENDING_H

#include "source/filled_address.h"
#include "source/source.h"

/** Fills in what the sender needs to know of the file, pipe or URL at `path`. */
struct br_error *br__sending_describe(struct br_intake *intake, const char *path,
                                      const struct br_stamp *stamp, struct br_delivery *delivery);

/** Each of these takes `item`, which has its index. `old_key` is how format 1 knew it. */
struct br_error *br__sending_add(struct br_intake *intake, struct br_item *item,
                                 const struct br_identity *identity, struct br_key old_key);

/** For a record that --stored names. */
struct br_error *br__sending_confirm(struct br_intake *intake, struct br_item *item,
                                     const struct br_identity *identity, struct br_key old_key);

/** For a file that goes whole, and so is a delivery of its own; or for one that --stored names. */
struct br_error *br__sending_add_file(struct br_intake *intake, struct br_item *item,
                                      struct br_key old_key);

/** Once the sources are over, even after `err`, which it takes. Adds the files that were slow. */
struct br_error *br__sending_end(struct br_intake *intake, struct br_error *err);

#endif
