/* --stored: the unconfirmed items that the user has found on the server. */
#include "base/path.h"
#include "source/choice.h"
#include "source/records/whole_source.h"

struct br_error *br__stored_source(struct br_intake *intake, const struct br_named *named) {
    const char *path = named->name;
    intake->is_confirming = true;
    br__search_begin(&intake->sender.search, 0);
    struct br_error *err =
        intake->settings->cuts_records
            ? br__records_of_file(intake, path, (size_t)(br__path_base(path) - path),
                                  br__file_open_any)
            : br__list_source(intake, named);
    intake->is_confirming = false;
    return err ? err : br__sender_catch_up(&intake->sender);
}
