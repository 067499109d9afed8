/* One named file. */
#include "base/path.h"
#include "source/found.h"

static struct br_error *add(struct br_intake *intake, const char *name, bool is_link) {
    return br__found_file(intake,
                          (struct br_found_file){.path = name,
                                                 .relative = (size_t)(br__path_base(name) - name),
                                                 .may_be_link = is_link});
}

struct br_error *br__file_source(struct br_intake *intake, const char *name) {
    return add(intake, name, false);
}

struct br_error *br__link_source(struct br_intake *intake, const char *name) {
    return add(intake, name, true);
}
