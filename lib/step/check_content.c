#include "step/check_content.h"

#include "base/error.h"
#include "base/path.h"
#include "format/key_reading.h"
#include "item/archive.h"

struct archive_check {
    struct br_member_visitor visitor;
    struct br_findings *findings;
    bool needs_reader;
    bool has_members, is_checked;
};

static struct br_error *refuse_unchecked(const char *name) {
    const char *extension = br__path_extension(name);
    return br_error_new(BR_UNSUPPORTED,
                        "there is no reader for such a file, so it cannot be checked; to accept it "
                        "as it is, add --format '%s%s=bytes'",
                        *extension ? "*" : br__path_base(name), extension);
}

static bool check_member(struct br_member_visitor *visitor, struct br_content *member,
                         const char *name) {
    struct archive_check *check = BR_CONTAINER(visitor, struct archive_check, visitor);
    check->has_members = true;
    check->is_checked &= br__check_content(member, check->needs_reader);
    struct br_findings *found = &member->reading.findings;
    if (!br__key_list_locate(found->keys, name, NULL))
        br__findings_add(found, br_error_no_memory());
    for (size_t i = 0; i < BR_MIN(found->problem_count, BR_KEPT_PROBLEMS); i++)
        found->problems[i] = br__error_in_member(found->problems[i], name);
    br__findings_join(check->findings, found, 0);
    return true;
}

static bool add_fault(struct br_member_visitor *visitor, struct br_error *fault, const char *name) {
    struct archive_check *check = BR_CONTAINER(visitor, struct archive_check, visitor);
    br__findings_add(check->findings, br__error_in_member(fault, name));
    return true;
}

static bool check_archive(struct br_content *content, bool needs_reader) {
    struct br_findings *findings = &content->reading.findings;
    struct archive_check check = {.visitor = {.read = check_member, .fail = add_fault},
                                  .findings = findings,
                                  .needs_reader = needs_reader,
                                  .is_checked = true};
    br__findings_add(findings, br__content_each_member(content, &check.visitor));
    if (check.has_members || findings->problem_count || !content->reader->schemas.rules.count)
        return check.is_checked;
    if (needs_reader)
        br__findings_add(findings, br_error_new(BR_UNSUPPORTED, "no --schema applies to any member "
                                                                "of this archive"));
    return false;
}

bool br__check_content(struct br_content *content, bool needs_reader) {
    if (content->format->is_archive)
        return check_archive(content, needs_reader);
    if (content->reader->key.count) {
        br__format_read_keys(content->format, &content->reading, &content->reader->key);
        return content->has_reader;
    }
    br__format_read(content->format, &content->reading);
    /* Only now, so that a file which is still being written fails as changed and stays. */
    if (!content->has_reader && needs_reader)
        br__findings_add(&content->reading.findings, refuse_unchecked(content->path.given));
    return content->has_reader;
}
