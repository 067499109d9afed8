/* Reads an item's content once, for its format, its checksum and its digest. */
#include "step/check_content.h"
#include "step/threaded.h"

struct check {
    const struct br_check_settings *settings;
    struct br_budget *budget;
    struct br_item *item;
    struct br_worker *worker;
    struct br_scratch *scratch;
    struct br_file file;
    struct br_findings findings;
};

static bool reads_content(const struct br_check_settings *settings, const struct br_item *item) {
    return item->kind == BR_ITEM_URL ? settings->reads_bodies : settings->reads_files;
}

static struct br_error *check_content(struct check *check, struct br_stream *stream) {
    struct br_item *item = check->item;
    struct br_content content = br__content_of_item(item);
    struct br_error *err =
        br__content_open(&content, check->settings->reader, check->budget, &check->file, stream);
    item->outcome.format = content.format->name;
    if (!err) {
        bool is_checked = br__check_content(&content, check->settings->needs_reader);
        item->outcome.unchecked = !is_checked && !item->checksum;
        const struct br_findings *findings = &content.reading.findings;
        check->findings = *findings;
        item->outcome.records = content.format->has_records || findings->records
                                    ? (int64_t)findings->records
                                    : BR_ABSENT;
        br__item_note_table(item, findings);
    }
    br__content_close(&content);
    return err;
}

/* A stored download was compared with its first line before the server was asked about it. */
static const struct br_checksum *checksums_to_verify(const struct br_item *item) {
    if (item->download && item->download->matches_checksum)
        return item->checksum->also;
    return item->checksum;
}

static struct br_error *compare_digest(const struct br_checksum *checksum,
                                       const unsigned char *digest) {
    size_t size = br__hash_size(checksum->hash);
    if (memcmp(checksum->digest, digest, size) == 0)
        return NULL;
    struct br_buf words = {0};
    br__buf_printf(&words, "%s is ", br__hash_name(checksum->hash));
    br__buf_add_hex(&words, digest, size);
    br__buf_add_text(&words, ", but the list has ");
    br__buf_add_hex(&words, checksum->digest, size);
    struct br_error *err = br_error_new(BR_CHECKSUM, "%s", br__buf_text(&words));
    br__buf_release(&words);
    return err;
}

static struct br_error *check_with_digests(struct check *check, unsigned hashes) {
    struct br_item *item = check->item;
    struct br_digest_stream stream;
    unsigned char digests[BR_HASH_COUNT][BR_LONGEST_DIGEST];
    struct br_error *err =
        br__digest_open(&stream, &check->file.stream, hashes, &check->scratch->tools);
    if (!err && reads_content(check->settings, item))
        err = check_content(check, &stream.stream);
    if (err || (err = br__digest_finish(&stream, &check->scratch->window, digests)))
        return err;

    /* A wrong digest goes before the content's problems, since it explains them. */
    struct br_findings content = check->findings;
    check->findings = (struct br_findings){0};
    for (const struct br_checksum *line = checksums_to_verify(item); line; line = line->also)
        br__findings_add(&check->findings, compare_digest(line, digests[line->hash]));
    br__findings_join(&check->findings, &content, 0);

    enum br_hash shown = check->settings->shown_hash;
    if (shown < BR_HASH_COUNT) {
        struct br_buf hex = {0};
        br__buf_add_hex(&hex, digests[shown], br__hash_size(shown));
        br__item_set_text(item, &item->outcome.digest, br__buf_take(&hex));
    }
    return NULL;
}

static struct br_error *check_file(struct check *check) {
    struct br_item *item = check->item;
    unsigned hashes =
        check->settings->shown_hash < BR_HASH_COUNT ? 1U << check->settings->shown_hash : 0;
    for (const struct br_checksum *line = checksums_to_verify(item); line; line = line->also)
        hashes |= 1U << line->hash;

    struct br_error *err = NULL;
    if (hashes)
        err = check_with_digests(check, hashes);
    else if (reads_content(check->settings, item))
        err = check_content(check, &check->file.stream);
    /* What is sent must be the file that the journal has been told of. */
    if (!err && item->is_send && !br__stamp_equal(&item->stamp, &check->file.stamp))
        err = br_error_retryable(br_error_new(BR_CHANGED, "changed while it waited for its turn"));
    item->stamp = check->file.stamp;
    item->outcome.bytes = (int64_t)BR_MAX(check->file.stamp.size, check->file.offset);
    return err ? err : br__file_check_unchanged(&check->file);
}

/* A problem that cut the reading short, and so says nothing about the file itself. */
static struct br_error *find_interruption(const struct br_findings *findings) {
    for (size_t i = 0; i < BR_MIN(findings->problem_count, BR_KEPT_PROBLEMS); i++)
        if (findings->problems[i]->retryable || findings->problems[i]->code == BR_CANCELLED)
            return br_error_ref(findings->problems[i]);
    return NULL;
}

static void work_on(const struct br_threaded_work *work, struct br_item *item,
                    struct br_worker *worker) {
    const struct br_check_settings *settings = work->settings;
    struct check check = {.settings = settings,
                          .budget = &work->run->budget,
                          .item = item,
                          .worker = worker,
                          .scratch = br__scratch_of(worker)};
    struct br_error *err =
        check.scratch ? br__item_open(item, &check.file, worker) : br_error_no_memory();
    if (!err)
        err = check_file(&check);
    br__file_close(&check.file);

    /* Problems found in a file that changed, or in part of one, may not be real or not be all. */
    if (!err && check.findings.problem_count)
        err = find_interruption(&check.findings);
    if (!err && check.findings.problem_count > BR_KEPT_PROBLEMS)
        err = br_worker_check(worker);
    if (!err && settings->checksum_list && !item->checksum)
        br__item_fail(item, br_error_new(BR_UNLISTED, "is not in the checksum list '%s'",
                                         settings->checksum_list));
    if (err)
        br__findings_release(&check.findings);
    br__item_fail(item, err);
    br__item_take_problems(item, &check.findings);
    br__key_list_join(&item->keys, check.findings.keys, 0);
}

/* A reply that brought no content, such as an accepted 404, has no body. */
static bool wants(const void *settings, const struct br_item *item) {
    const struct br_check_settings *check = settings;
    if (item->outcome.error || (item->kind == BR_ITEM_URL && !item->body))
        return false;
    return reads_content(check, item) || check->checksum_list || check->shown_hash < BR_HASH_COUNT;
}

static struct br_error *open_step(struct br_step_host *host, const void *settings, unsigned limit,
                                  struct br_step **out) {
    const struct br_check_settings *check = settings;
    const struct br_threaded_work work = {
        .name = "check", .work_on = work_on, .settings = check, .timeout_ms = check->timeout_ms};
    return br__threaded_step_open(host, limit, &work, out);
}

const struct br_step_kind br__check_step = {.wants = wants,
                                            .open = open_step,
                                            .least_limit = 4,
                                            .scales_with_cpus = true,
                                            .has_thread_per_slot = true,
                                            .descriptors = 1};
