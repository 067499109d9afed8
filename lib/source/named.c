/* One named file or URL, or the content on standard input. */
#include "base/path.h"
#include "http/url.h"
#include "source/found.h"
#include "source/records.h"

struct br_error *br__named_source(struct br_intake *intake, const char *name) {
    if (strcmp(name, "-") == 0)
        return intake->plan->options.records
                   ? br__records_of_file(intake, name, 0)
                   : br__intake_add_named(intake, br__item_new(BR_ITEM_STANDARD_INPUT, name, 1),
                                          name);
    if (br__url_has_scheme(name))
        return br__found_url(intake, name);
    struct stat status;
    return br__found_file(intake,
                          (struct br_found_file){.path = name,
                                                 .relative = (size_t)(br__path_base(name) - name),
                                                 .may_be_link = lstat(name, &status) == 0 &&
                                                                S_ISLNK(status.st_mode)});
}
