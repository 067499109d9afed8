#include "journal/post/destination.h"

#include "base/error.h"
#include "journal/place.h"
#include "journal/post/other_shards.h"

/* Format 1 knew files in one of two ways, and its fingerprint tells which. */
static void recognise_old_entries(struct br_journal *journal) {
    const struct br_journal_settings *settings = journal->settings;
    struct br_action_fingerprint fingerprint = settings->fingerprint;
    for (int from_one_folder = 0; from_one_folder < 2; from_one_folder++) {
        fingerprint.from_one_folder = from_one_folder;
        if (journal->header.action ==
            br__fingerprint_action(&fingerprint, settings->sources->shard.count)) {
            journal->old_entries_are_ours = true;
            journal->old_files_are_by_place = !from_one_folder;
        }
    }
}

/* Format 1 does not say where its items went or came from, so all that is unlike it is suspect. */
static struct br_error *check_old_format(const struct br_journal *journal) {
    bool ended_well = journal->ended.type && journal->ended.state == BR_ENDED_ALL_GOOD;
    if (journal->version >= BR_JOURNAL_VERSION || journal->old_entries_are_ours ||
        !journal->index.count || (ended_well && !journal->settings->resume))
        return NULL;
    return br_error_new(
        BR_USAGE,
        "the journal '%s' is of a run with another target, method, --idempotency-key "
        "or number of shards; give the same as then, or --restart to send everything",
        journal->path);
}

static struct br_error *refuse(const struct br_journal *journal, const char *what) {
    return br_error_new(BR_USAGE,
                        "the journal '%s' holds what was sent to this address %s; give the same as "
                        "then, or --restart to forget that and send everything again",
                        journal->path, what);
}

static struct br_error *check_earlier_runs(const struct br_journal *journal, bool *is_known) {
    const struct br_journal_settings *settings = journal->settings;
    const struct br_sends *sends = &journal->sends;
    unsigned shards = settings->sources->shard.count;
    *is_known = journal->old_entries_are_ours;
    if (*is_known && shards > 1 && journal->shard_rule != BR_SHARD_BY_OLD_KEY)
        return refuse(journal, "in shards that were chosen without --key or moves");
    for (size_t number = 1; number <= br__delivery_count(sends); number++) {
        const struct br_known_delivery *known = br__delivery_at(sends, number);
        const struct br_delivery *delivery = &known->saved;
        if (delivery->destination != sends->destination || !known->sent_count)
            continue;
        *is_known = true;
        if (delivery->key_fields && delivery->key_fields != settings->key_fields)
            return refuse(journal, "under other --key fields");
        if (delivery->shard_count != shards)
            return refuse(journal, "with other shard numbers");
        if (shards > 1 && delivery->shard_rule != journal->shard_rule)
            return refuse(journal, "in shards that were chosen by another --key, method or move");
    }
    return NULL;
}

static bool has_delivered_here(const struct br_sends *sends) {
    for (size_t number = 1; number <= br__delivery_count(sends); number++)
        if (br__delivery_at(sends, number)->saved.destination == sends->destination)
            return true;
    return false;
}

static bool collect_sources(const struct br_sends *sends, struct br_hash_table *sources) {
    for (size_t number = 1; number <= br__delivery_count(sends); number++) {
        const struct br_known_delivery *known = br__delivery_at(sends, number);
        if (known->sent_count &&
            (!br__hash_table_add(sources, (struct br_hash_key){.hash = known->saved.source}, 0) ||
             !br__hash_table_add(sources, (struct br_hash_key){.hash = known->saved.root}, 0)))
            return false;
    }
    return true;
}

/* --resume means "go on", so a new address for an old source is most likely a slip. */
static struct br_error *check_new_destination(const struct br_journal *journal) {
    const struct br_source_settings *settings = journal->settings->sources;
    const struct br_names *const all[] = {&settings->named, &settings->lists};
    struct br_hash_table sources = {0};
    struct br_places places = {.journal_path = journal->path};
    struct br_error *err = collect_sources(&journal->sends, &sources) ? NULL : br_error_no_memory();
    for (size_t kind = 0; !err && sources.count && kind < BR_COUNT(all); kind++) {
        for (size_t i = 0; !err && i < all[kind]->count; i++) {
            const char *name = all[kind]->all[i].name;
            uint64_t id = br__places_source_id(&places, name);
            if (!id)
                err = br_error_no_memory();
            else if (br__hash_table_find(&sources, (struct br_hash_key){.hash = id}))
                err = br_error_new(
                    BR_USAGE,
                    "the journal '%s' knows this source, but only with another target; "
                    "check the address, or leave out --resume once to send there too",
                    journal->path);
        }
    }
    br__hash_table_release(&sources);
    br__places_release(&places);
    return err;
}

/* Shards that began under format 1 must go on dividing the records as they did then. */
static void choose_shard_rule(struct br_journal *journal, bool began_in_old_format) {
    char rule = journal->settings->shard_rule;
    bool could_be_old = rule == BR_SHARD_BY_VALUES || rule == BR_SHARD_BY_ADDRESS ||
                        !journal->settings->sources->cuts_records;
    journal->shard_rule = (char)(began_in_old_format && could_be_old ? BR_SHARD_BY_OLD_KEY : rule);
}

static struct br_error *check(struct br_journal *journal) {
    const struct br_journal_settings *settings = journal->settings;
    choose_shard_rule(journal, journal->old_entries_are_ours ||
                                   br__other_shards_began_in_old_format(settings));
    bool is_known = false;
    struct br_error *err = check_old_format(journal);
    if (!err)
        err = check_earlier_runs(journal, &is_known);
    if (!err && !is_known)
        err = br__other_shards_check(settings);
    if (!err && !is_known && settings->resume && !has_delivered_here(&journal->sends))
        err = check_new_destination(journal);
    return err;
}

static struct br_error *forget(struct br_journal *journal) {
    struct br_error *err = br__other_shards_forget(journal->settings);
    if (!err && journal->is_read_only) {
        br__journal_rewind(journal);
        journal->old_entries_are_ours = false;
    } else if (!err && journal->exists) {
        err = br__journal_compact(journal, BR_FORGET_DESTINATION);
    }
    choose_shard_rule(journal, br__other_shards_began_in_old_format(journal->settings));
    return err;
}

static struct br_error *load(struct br_journal *journal, bool *is_usable) {
    const struct br_journal_settings *settings = journal->settings;
    *is_usable =
        journal->exists && (br__journal_is_of(journal, BR_ACTION_POST) || !*journal->header.kind);
    if (journal->exists && !*is_usable && settings->resume)
        return br_error_new(BR_USAGE, "the journal '%s' is not one of posts", journal->path);
    if (!*is_usable)
        return NULL;
    recognise_old_entries(journal);
    return br__journal_load(journal);
}

/* A delivery without a source says that the destination is no slip, even if nothing goes there. */
static void note_destination(struct br_journal *journal) {
    if (has_delivered_here(&journal->sends))
        return;
    const struct br_delivery delivery = {
        .id = br__delivery_new_id(), .destination = journal->sends.destination, .name = ""};
    br__journal_add_delivery(journal, &delivery, BR_DELIVERY_ENDED);
}

struct br_error *br__destination_open(struct br_journal *journal,
                                      const struct br_journal_header *header) {
    const struct br_journal_settings *settings = journal->settings;
    journal->sends.destination = settings->destination;
    bool is_usable;
    struct br_error *err = load(journal, &is_usable);
    if (!err)
        err = settings->restart ? forget(journal) : check(journal);
    /* A dry run goes on, and tells what the real one would say. */
    if (err && err->code == BR_USAGE && settings->dry_run &&
        journal->version <= BR_JOURNAL_VERSION) {
        br__notice(settings->callbacks, "%s", err->message);
        br_error_free(err);
        err = NULL;
    }
    if (err)
        return err;
    err = is_usable ? br__journal_compact(journal, BR_FORGET_NOTHING)
                    : br__journal_restart(journal, header);
    if (err)
        return err;
    note_destination(journal);
    return br__siblings_share_items(journal) ? br__siblings_read(journal, true) : NULL;
}

/* Only a PUT or DELETE depends on the run as a whole. */
void br__destination_note_all_good(struct br_journal *journal) {
    for (size_t number = 1; number <= br__delivery_count(&journal->sends); number++) {
        const struct br_known_delivery *known = br__delivery_at(&journal->sends, number);
        const struct br_delivery *delivery = &known->saved;
        if (known->is_in_this_run && delivery->overwrites && !delivery->key_fields &&
            delivery->state != BR_DELIVERY_ENDED)
            br__journal_add_delivery(journal, delivery, BR_DELIVERY_RUN_ALL_GOOD);
    }
}
