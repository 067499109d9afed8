/* Reads an item's content once, for its format, its checksum and its digest. */
#include "base/path.h"
#include "item/content.h"
#include "step/threaded.h"

struct check {
    struct br_plan *plan;
    struct br_item *item;
    struct br_worker *worker;
    struct br_scratch *scratch;
    struct br_file file;
    struct br_findings findings;
};

static struct br_error *refuse_unchecked(const char *name) {
    const char *extension = br__path_extension(name);
    return br_error_new(BR_UNSUPPORTED,
                        "there is no reader for such a file, so it cannot be checked; to accept it "
                        "as it is, add --format '%s%s=bytes'",
                        *extension ? "*" : br__path_base(name), extension);
}

static struct br_error *check_content(struct check *check, struct br_stream *stream) {
    struct br_item *item = check->item;
    struct br_content content =
        item->body
            ? br__content_of_body(item->body)
            : (struct br_content){.name = item->name, .relative = item->name + item->relative};
    struct br_error *err = br__content_open(&content, check->plan, &check->file, stream);
    item->outcome.format = content.format->name;
    bool has_reader =
        content.format->extensions[0] || br__content_has_reader(&content, check->plan);
    if (!err && !has_reader && check->plan->needs_reader)
        err = refuse_unchecked(content.name);
    item->outcome.unchecked = !err && !has_reader && !item->checksum;
    if (!err) {
        br__format_read(content.format, &content.reading);
        const struct br_findings *findings = &content.reading.findings;
        check->findings = *findings;
        item->outcome.records =
            content.format->has_records ? (int64_t)findings->records : BR_ABSENT;
        item->outcome.delimiter = findings->delimiter;
        item->outcome.header_line =
            findings->header_line ? (int64_t)findings->header_line : BR_ABSENT;
    }
    br__content_close(&content);
    return err;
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
    if (!err && br__plan_checks_content(check->plan, item))
        err = check_content(check, &stream.stream);
    if (err || (err = br__digest_finish(&stream, &check->scratch->window, digests)))
        return err;

    /* A wrong digest goes before the content's problems, since it explains them. */
    struct br_findings content = check->findings;
    check->findings.problem_count = 0;
    for (const struct br_checksum *line = item->checksum; line; line = line->also)
        br__findings_add(&check->findings, compare_digest(line, digests[line->hash]));
    br__findings_join(&check->findings, &content, 0);

    enum br_hash shown = check->plan->hash;
    if (shown < BR_HASH_COUNT) {
        struct br_buf hex = {0};
        br__buf_add_hex(&hex, digests[shown], br__hash_size(shown));
        br__item_set_text(item, &item->outcome.digest, br__buf_take(&hex));
    }
    return NULL;
}

static struct br_error *check_file(struct check *check) {
    struct br_item *item = check->item;
    unsigned hashes = check->plan->hash < BR_HASH_COUNT ? 1U << check->plan->hash : 0;
    for (const struct br_checksum *line = item->checksum; line; line = line->also)
        hashes |= 1U << line->hash;

    struct br_error *err = hashes ? check_with_digests(check, hashes)
                           : br__plan_checks_content(check->plan, item)
                               ? check_content(check, &check->file.stream)
                               : NULL;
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

static struct br_error *open_content(struct check *check) {
    const struct br_item *item = check->item;
    if (item->kind == BR_ITEM_STANDARD_INPUT)
        return br__file_open_any(&check->file, item->name, check->worker);
    return item->body ? br__content_open_body(&check->file, item->body, check->worker)
                      : br__file_open(&check->file, item->name, check->worker);
}

static void run(struct br_plan *plan, struct br_item *item, struct br_worker *worker) {
    struct check check = {
        .plan = plan, .item = item, .worker = worker, .scratch = br__scratch_of(worker)};
    struct br_error *err = check.scratch ? open_content(&check) : br_error_no_memory();
    if (!err)
        err = check_file(&check);
    br__file_close(&check.file);

    /* Problems found in a file that changed, or in part of one, may not be real or not be all. */
    if (!err && check.findings.problem_count)
        err = find_interruption(&check.findings);
    if (!err && check.findings.problem_count > BR_KEPT_PROBLEMS)
        err = br_worker_check(worker);
    if (!err && plan->options.checksums && !item->checksum)
        br__item_fail(item, br_error_new(BR_UNLISTED, "is not in the checksum list '%s'",
                                         plan->options.checksums));
    if (err)
        br__findings_release(&check.findings);
    br__item_fail(item, err);
    br__item_take_problems(item, &check.findings);
}

static bool applies(const struct br_plan *plan) {
    /* Records are checked by their source, as they are read. */
    return !plan->options.records &&
           (plan->checks_files || plan->options.checksums || plan->options.hash);
}

static unsigned wants(const struct br_plan *plan, const struct br_item *item) {
    return br__plan_reads(plan, item) ? BR_WANT_IF_GOOD : BR_WANT_NEVER;
}

static struct br_error *open_step(struct br_step_host *host, unsigned limit, struct br_step **out) {
    static const struct br_threaded_work work = {.name = "check", .run = run};
    return br__threaded_step_open(host, limit, &work, out);
}

const struct br_step_kind br__check_step = {.applies = applies,
                                            .wants = wants,
                                            .open = open_step,
                                            .least_limit = 4,
                                            .scales_with_cpus = true,
                                            .descriptors = 1};
