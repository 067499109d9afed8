/* One named file. */
#include "base/path.h"
#include "source/choice.h"
#include "source/found.h"

static struct br_error *read_file(struct br_intake *intake, const struct br_named *named) {
    const char *path = named->name;
    return br__found_file(intake,
                          (struct br_found_file){.path = path,
                                                 .relative = (size_t)(br__path_base(path) - path),
                                                 .found_by = BR_FOUND_BY_NAME,
                                                 .may_be_link = named->is_link});
}

const struct br_source_kind br__file_source = {NULL, br__choice_admit_path, read_file};
