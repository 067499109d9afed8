/* The members of an archive as content. They are chosen and read as the files of a folder are. */
#ifndef BR_ITEM_ARCHIVE_H
#define BR_ITEM_ARCHIVE_H

#include "item/content.h"

/** Each `name` is the path below the outermost archive. Each call returns whether to go on. */
struct br_member_visitor {
    /** Gets each chosen member that is no archive itself, opened. Its findings are yours. */
    bool (*read)(struct br_member_visitor *visitor, struct br_content *member, const char *name);
    /** Takes a fault of any member that reading it has not shown. */
    bool (*fail)(struct br_member_visitor *visitor, struct br_error *fault, const char *name);
};

/**
 * Goes through `content`, an open archive, and through the archives in it. Members that are not
 * chosen are still checked for being whole. Returns a fault of the archive itself.
 */
struct br_error *br__content_each_member(struct br_content *content,
                                         struct br_member_visitor *visitor);

#endif
