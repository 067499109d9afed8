/* One named file. */
#include "base/path.h"
#include "source/found.h"

struct br_error *br__file_source(struct br_intake *intake, const char *name) {
    struct stat status;
    bool is_link = lstat(name, &status) == 0 && S_ISLNK(status.st_mode);
    return br__found_file(intake, (struct br_found_file){.path = name, .relative = (size_t)(br__path_base(name) - name), .may_be_link = is_link});
}
