#include "source/merge/merge.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "item/entry.h"
#include "source/merge/report_pass.h"

enum { MOST_NAMED = 8 }; /* missing shards, in a message */

static struct br_error *read_member(struct br_report_pass *pass, const char *path,
                                    const char *pointer, const struct br_value **value) {
    struct br_error *err = br__report_pass_open(pass, path, pointer);
    if (err)
        return err;
    *value = br__json_stream_value(&pass->stream);
    return *value ? NULL : br__report_pass_error(pass);
}

static void copy_string(char *out, size_t size, const struct br_value *summary, const char *name) {
    const struct br_value *value = br__value_member(summary, name);
    *out = '\0';
    if (value && value->type == BR_STRING)
        snprintf(out, size, "%.*s", (int)value->length, value->text);
}

static struct br_summary read_summary(const struct br_value *object) {
    const struct br_value *complete = br__value_member(object, "complete");
    struct br_summary summary = {
        .skipped = br__entry_amount(br__value_member(object, "skipped"), 1),
        .expected = br__entry_amount(br__value_member(object, "total"), 1),
        .complete = complete && complete->type == BR_BOOLEAN && complete->flags & BR_TRUE,
        .moves_sources = br__value_member(object, "moved_files"),
        .moved_files = br__entry_amount(br__value_member(object, "moved_files"), 1),
        .limit = (unsigned)br__entry_amount(br__value_member(object, "limit"), 1),
        .peak = (unsigned)br__entry_amount(br__value_member(object, "peak"), 1),
        .elapsed_ns = br__entry_amount(br__value_member(object, "seconds"), 1000 * BR_NS_PER_MS),
    };
    char text[32];
    struct tm started = {0};
    copy_string(text, sizeof text, object, "started");
    summary.started = strptime(text, "%Y-%m-%dT%H:%M:%SZ", &started) ? timegm(&started) : 0;
    copy_string(text, sizeof text, object, "shard");
    char *slash;
    summary.shard.number = (unsigned)strtoul(text, &slash, 10);
    summary.shard.count =
        *slash == '/' ? (unsigned)BR_MIN(strtoul(slash + 1, NULL, 10), BR_MAX_SHARDS) : 0;
    copy_string(summary.job, sizeof summary.job, object, "job");
    return summary;
}

static struct br_error *survey_one(struct br_report_pass *pass, const char *path,
                                   struct br_summary *summary) {
    const struct br_value *value = NULL;
    struct br_error *err = read_member(pass, path, "/version", &value);
    if (!err && br__entry_amount(value, 1) > BR_REPORT_VERSION)
        return br_error_new(BR_USAGE, "it has format %" PRIu64 ", which needs a newer batchrun",
                            br__entry_amount(value, 1));
    if (err || (err = read_member(pass, path, "/summary", &value)))
        return err;
    *summary = read_summary(value);
    size_t digits = strspn(summary->job, "0123456789abcdef");
    return digits && !summary->job[digits] ? NULL : br__report_pass_error(pass);
}

struct survey {
    struct br_summary *merged;
    struct br_buf owners; /* for each shard, the path of its report */
    const char *first;
    unsigned count;
    struct br_buf gaps;
};

static void add_up(struct br_summary *merged, const struct br_summary *shard) {
    const uint64_t second = 1000 * BR_NS_PER_MS;
    time_t started = BR_MIN(merged->started, shard->started);
    merged->elapsed_ns = BR_MAX(merged->elapsed_ns + (uint64_t)(merged->started - started) * second,
                                shard->elapsed_ns + (uint64_t)(shard->started - started) * second);
    merged->started = started;
    merged->expected += shard->expected;
    merged->moves_sources |= shard->moves_sources;
    merged->moved_files += shard->moved_files;
    /* Every shard sees, and so skips, the same files. */
    merged->skipped = BR_MAX(merged->skipped, shard->skipped);
    merged->limit = BR_MAX(merged->limit, shard->limit);
    merged->peak = BR_MAX(merged->peak, shard->peak);
}

static struct br_error *add_shard(struct survey *survey, const char *path,
                                  const struct br_summary *shard) {
    unsigned count = BR_MAX(shard->shard.count, 1);
    if (!survey->first) {
        survey->first = path;
        survey->count = count;
        *survey->merged = (struct br_summary){.started = shard->started};
        memcpy(survey->merged->job, shard->job, sizeof shard->job);
    }
    if (strcmp(shard->job, survey->merged->job) != 0 || count != survey->count)
        return br_error_new(BR_USAGE, "it is from another job than '%s'", survey->first);
    if (!br__buf_extend(&survey->owners, count * sizeof path))
        return br_error_no_memory();
    const char **owner = (const char **)(void *)survey->owners.data + shard->shard.number % count;
    if (*owner)
        return br_error_new(BR_USAGE, "it is the same shard as '%s'", *owner);
    *owner = path;
    if (!shard->complete)
        br__buf_printf(&survey->gaps, "; '%s' is incomplete", path);
    add_up(survey->merged, shard);
    return NULL;
}

static void name_missing(struct survey *survey) {
    const char **owners = (void *)survey->owners.data;
    unsigned missing = 0;
    for (unsigned i = 0; owners && i < survey->count; i++) {
        if (owners[i] || missing++ >= MOST_NAMED)
            continue;
        if (i)
            br__buf_printf(&survey->gaps, "; shard %u of %u is missing", i, survey->count);
        else
            br__buf_printf(&survey->gaps, "; shard 0 (or %u) of %u is missing", survey->count,
                           survey->count);
    }
    if (missing > MOST_NAMED)
        br__buf_printf(&survey->gaps, "; so are %u more", missing - MOST_NAMED);
}

struct br_error *br__merge_survey(const struct br_names *reports, struct br_summary *merged,
                                  struct br_error **gap) {
    struct survey survey = {.merged = merged};
    struct br_report_pass pass = {0};
    struct br_error *err = NULL;
    for (size_t i = 0; !err && i < reports->count; i++) {
        struct br_summary shard = {0};
        err = survey_one(&pass, reports->all[i].name, &shard);
        if (err && err->code == BR_NOT_FOUND) {
            br__buf_printf(&survey.gaps, "; '%s' does not exist", reports->all[i].name);
            br_error_free(err);
            err = NULL;
            continue;
        }
        err = br_error_wrap(err ? err : add_shard(&survey, reports->all[i].name, &shard),
                            "cannot merge '%s'", reports->all[i].name);
    }
    if (!err)
        name_missing(&survey);
    if (!err && survey.gaps.length)
        *gap = br_error_new(BR_NOT_FOUND, "the merge is incomplete: %s",
                            br__buf_text(&survey.gaps) + (survey.gaps.failed ? 0 : 2));
    br__report_pass_close(&pass);
    br__buf_release(&survey.owners);
    br__buf_release(&survey.gaps);
    return err;
}
