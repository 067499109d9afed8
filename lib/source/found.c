#include "source/found.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/path.h"
#include "http/url.h"
#include "journal/identity.h"
#include "source/pages/pages.h"
#include "source/post/sending.h"
#include "source/records/whole_source.h"

static struct br_error *refuse_url(const struct br_source_settings *settings, const char *url) {
    if (settings->url_refusal)
        return br_error_new(BR_UNSUPPORTED, "%s", settings->url_refusal);
    return settings->lists_hold_words ? NULL : br__url_refuse_other(url);
}

static struct br_error *add_by_url(struct br_intake *intake, struct br_item *item,
                                   const char *url) {
    struct br_buf identity = {0};
    br__url_add_identity(&identity, url);
    const char *text = br__buf_text(&identity);
    if (identity.failed)
        br__item_free(item);
    struct br_error *err = br__intake_add_named(intake, identity.failed ? NULL : item, text);
    br__buf_release(&identity);
    return err;
}

struct br_error *br__found_url(struct br_intake *intake, const char *url) {
    if (!br__filter_takes_url(&intake->settings->filter, url)) {
        intake->skipped++;
        return NULL;
    }
    if (intake->settings->cuts_records)
        return br__intake_add_break(intake, url, br__pages_read(intake, url));
    struct br_item *item = br__item_new(BR_ITEM_URL, url, strlen(url));
    if (item)
        br__item_fail(item, refuse_url(intake->settings, url));
    if (item && !item->outcome.error && !intake->only_counts)
        br__item_fail(item,
                      br__filenames_claim(intake->run->mirror, &intake->settings->naming, item));
    return add_by_url(intake, item, url);
}

/* Otherwise the journal knows a file by its path below the source. */
static bool is_known_by_place(const struct br_intake *intake) {
    const struct br_journal *journal = &intake->run->journal;
    if (!journal->path || intake->only_counts)
        return false;
    return intake->settings->sends ? journal->old_files_are_by_place
                                   : !journal->settings->has_one_folder;
}

static struct br_error *add_whole_file(struct br_intake *intake, struct br_item *item) {
    /* Shards go by the path below the source, since links may resolve otherwise on each machine. */
    if (br__intake_needs_keys(intake))
        item->key = br__key_of_text(item->name + item->relative);
    if (!br__intake_admit(intake, item, item->key))
        return NULL;
    if (is_known_by_place(intake)) {
        const char *place = br__places_find(&intake->places, item->name);
        if (!place) {
            br__item_free(item);
            return br_error_no_memory();
        }
        item->key = br__key_of_text(place);
    }
    if (intake->settings->sends && !intake->only_counts)
        return br__sending_add_file(intake, item);
    return br__intake_put_by_key(intake, item);
}

static struct br_error *add_file(struct br_intake *intake, const struct br_found_file *file) {
    if (intake->settings->cuts_records) {
        struct br_error *err = file->fault;
        if (!err)
            err = br__records_of_file(intake, file->path, file->relative, br__file_open);
        return br__intake_add_break(intake, file->path, err);
    }
    struct br_item *item = br__item_new_file(br__intake_slab(intake), file->path);
    if (!item)
        return br__error_first(br_error_no_memory(), file->fault);
    item->relative = file->relative;
    item->checksum = file->listed ? file->listed->checksum : NULL;
    br__item_fail(item, file->fault);
    return add_whole_file(intake, item);
}

struct br_error *br__found_file(struct br_intake *intake, struct br_found_file file) {
    const struct br_source_settings *settings = intake->settings;
    if (intake->met && !file.listed) {
        const char *place = br__locator_place(&intake->locator, file.path);
        if (!place)
            return br__error_first(br_error_no_memory(), file.fault);
        file.listed = br__manifest_find(settings->naming.manifest, place);
    }
    if (file.listed && intake->met) {
        /* The list vouches for a hidden file, so it is checked as if it had been named. */
        intake->met[file.listed - settings->naming.manifest->files] = true;
        if (file.found_by == BR_FOUND_IN_FOLDER)
            file.found_by = BR_FOUND_BY_NAME;
    }
    enum br_own_role role = br__own_paths_role(settings->own, file.path, file.may_be_link);
    bool is_fed_back = role == BR_OWN_EARLIER_LIST && file.found_by == BR_FOUND_BY_NAME;
    bool is_own = role != BR_NOT_OWN && !is_fed_back;
    const struct br_glob_path path = {.given = file.path, .below = file.path + file.relative};
    if (!is_own && br__filter_takes_file(&settings->filter, path, file.found_by))
        return add_file(intake, &file);
    intake->skipped += !is_own;
    br_error_free(file.fault);
    return NULL;
}
