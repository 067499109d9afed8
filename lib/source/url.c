/* One named URL. */
#include "http/url.h"
#include "source/choice.h"
#include "source/found.h"

static bool fits(const struct br_named *named) {
    return br__url_has_scheme(named->name);
}

static struct br_error *admit(struct br_choice *choice, const struct br_named *named) {
    (void)named;
    choice->is_unrepeatable |= choice->settings->cuts_records;
    return NULL;
}

static struct br_error *read_url(struct br_intake *intake, const struct br_named *named) {
    return br__found_url(intake, named->name);
}

const struct br_source_kind br__url_source = {fits, admit, read_url};
