/* The filled-in address of a request, as part of what its item is. Only the placeholders count. */
#ifndef BR_SOURCE_POST_FILLED_ADDRESS_H
#define BR_SOURCE_POST_FILLED_ADDRESS_H

#include "config/settings.h"
#include "journal/identity.h"

/** A hash of the fields of `record` that `template` names. */
uint64_t br__filled_address_fields(const char *template, const struct br_value *record);

/** Mixes in that hash and the other placeholders. Without any of those, `item` may be NULL. */
void br__filled_address_add(struct br_identity *identity, const struct br_source_settings *settings,
                            uint64_t fields, const struct br_item *item);

#endif
