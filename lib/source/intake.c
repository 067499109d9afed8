#include "base/path.h"
#include "item/identity.h"
#include "item/url.h"
#include "source/recall.h"

static bool keeps_journal(const struct br_intake *intake) {
    return intake->plan->journal.path && !intake->only_counts;
}

static struct br_error *meet(struct br_intake *intake, struct br_item *item) {
    struct br_account *account = br__ledger_meet(&intake->plan->journal.ledger, item->key);
    if (!account)
        return br_error_no_memory();
    item->key = account->key;
    item->has_key = true;
    if (account->verdict && (account->verdict != BR_FAILED || account->move == BR_MOVING))
        br__buf_add(&intake->recalls, &(struct br_recall){item, *account},
                    sizeof(struct br_recall));
    return br__buf_error(&intake->recalls);
}

struct br_error *br__intake_add(struct br_intake *intake, struct br_item *item,
                                struct br_key shard_key) {
    if (!item)
        return br_error_no_memory();
    const struct br_shard *shard = &intake->plan->options.shard;
    item->outcome.index = intake->next_index++;
    bool is_ours = !shard->count || shard_key.low % shard->count == shard->number % shard->count;
    struct br_error *err = is_ours && keeps_journal(intake) ? meet(intake, item) : NULL;
    if (err || !is_ours)
        br__item_free(item);
    else
        br__intake_put(intake, item);
    return err;
}

struct br_error *br__intake_add_named(struct br_intake *intake, struct br_item *item,
                                      const char *text) {
    struct br_key key = keeps_journal(intake) || intake->plan->options.shard.count
                            ? br__key_of_text(text)
                            : (struct br_key){0};
    if (item)
        item->key = key;
    return br__intake_add(intake, item, key);
}

/* The same however the path is spelled, and also when the working folder has moved as a whole. */
static const char *place_of(struct br_intake *intake, const char *path) {
    if (!intake->working_folder)
        intake->working_folder = br__path_resolve(".");
    const char *place = intake->working_folder ? br__locator_place(&intake->locator, path) : NULL;
    size_t length = place ? strlen(intake->working_folder) : 0;
    return place && strncmp(place, intake->working_folder, length) == 0 && place[length] == '/'
               ? place + length + 1
               : place;
}

/* Shards go by the name as it was given, since links may resolve differently on each machine. */
static struct br_error *add_by_path(struct br_intake *intake, struct br_item *item,
                                    bool is_in_folder) {
    const char *below = is_in_folder ? item->name + item->relative : item->name;
    if (!keeps_journal(intake) || (is_in_folder && intake->has_one_folder))
        return br__intake_add_named(intake, item, below);
    const char *place = place_of(intake, item->name);
    item->key = br__key_of_text(place ? place : item->name);
    return br__intake_add(intake, item, br__key_of_text(below));
}

static bool matches_any(const struct br_strings *globs, const char *relative) {
    for (size_t i = 0; i < globs->count; i++)
        if (br__path_matches(globs->items[i], relative))
            return true;
    return false;
}

bool br__intake_excludes(const struct br_intake *intake, const char *relative) {
    return matches_any(&intake->plan->options.exclude, relative);
}

static bool is_too_young(const struct br_plan *plan, const char *path) {
    struct stat status;
    if (!plan->options.min_age_ms || stat(path, &status) < 0)
        return false;
    /*
     * A copy that keeps old times shows its work only in the change time, but `touch -d` sets that
     * too, so it only stands in for a time in the future, which would never grow old.
     */
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const struct timespec *time =
        status.st_mtim.tv_sec > now.tv_sec + 1 ? &status.st_ctim : &status.st_mtim;
    double age_ms =
        (double)(now.tv_sec - time->tv_sec) * 1e3 + (double)(now.tv_nsec - time->tv_nsec) / 1e6;
    return age_ms < (double)plan->options.min_age_ms;
}

static bool is_filtered(const struct br_intake *intake, const char *relative) {
    const struct br_strings *include = &intake->plan->options.include;
    return (include->count && !matches_any(include, relative)) ||
           br__intake_excludes(intake, relative);
}

struct br_error *br__intake_add_url(struct br_intake *intake, const char *url) {
    if (is_filtered(intake, url)) {
        intake->skipped++;
        return NULL;
    }
    struct br_item *item = br__item_new(BR_ITEM_URL, url, strlen(url));
    if (item && !br__plan_has_command(intake->plan))
        br__item_fail(item, br__url_refuse_other(url));
    else if (item && br__plan_reads(intake->plan, item))
        br__item_fail(
            item,
            br_error_new(BR_UNSUPPORTED,
                         "a URL that goes to a command is not fetched, so it cannot be checked"));
    if (item && !item->outcome.error && !intake->only_counts)
        br__item_fail(item, br__filenames_claim(&intake->names, intake->plan, item));
    return br__intake_add_named(intake, item, item ? item->outcome.item : url);
}

struct br_error *br__intake_add_file(struct br_intake *intake, struct br_found_file file) {
    const struct br_plan *plan = intake->plan;
    const struct br_listed_file *listed = file.listed;
    if (intake->met && !listed) {
        const char *place = br__locator_place(&intake->locator, file.path);
        if (!place) {
            br_error_free(file.fault);
            return br_error_no_memory();
        }
        if ((listed = br__manifest_find(&plan->manifest, place)))
            intake->met[listed - plan->manifest.files] = true;
    }

    bool own = br__plan_role_of(plan, file.path, file.may_be_link) != BR_NOT_OWN;
    bool skipped =
        !own && (is_filtered(intake, file.path + file.relative) || is_too_young(plan, file.path));
    struct br_item *item =
        own || skipped ? NULL : br__item_new(BR_ITEM_FILE, file.path, strlen(file.path));
    if (!item) {
        br_error_free(file.fault);
        intake->skipped += skipped;
        return own || skipped ? NULL : br_error_no_memory();
    }
    item->relative = file.relative;
    item->checksum = listed ? listed->checksum : NULL;
    br__item_fail(item, file.fault);
    return add_by_path(intake, item, file.is_in_folder);
}

size_t br__intake_listed_relative(const char *path) {
    const char *start = path;
    for (const char *p = path; (p = strstr(p, "../")); p += 3)
        if (p == path || p[-1] == '/')
            start = p + 3;
    while (*start == '/' || strncmp(start, "./", 2) == 0)
        start++;
    return (size_t)(start - path);
}
