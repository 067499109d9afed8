/*
 * What sources and steps know of their job. Apart from the journal and the links it does not change
 * once the job has started. It is reference-counted because an abandoned thread may still use it
 * after the job is gone.
 */
#ifndef BR_ITEM_PLAN_H
#define BR_ITEM_PLAN_H

#include <batchrun/job.h>
#include <batchrun/retry.h>

#include <stdatomic.h>

#include "format/format.h"
#include "item/filter.h"
#include "item/formats.h"
#include "item/item.h"
#include "item/journal.h"
#include "item/links.h"
#include "item/manifest.h"
#include "item/named.h"
#include "item/schemas.h"
#include "item/trace.h"
#include "item/web.h"
#include "stream/budget.h"
#include "stream/unpack.h"

struct br_plan {
    atomic_uint refs;
    struct br_job_options options; /**< With its own copy of every string. */
    struct br_arena arena;
    bool checks_files, checks_bodies; /**< Whether their content is checked. */
    bool needs_reader; /**< A file that no reader checks fails, since its verdict is acted on. */
    struct br_formats formats;
    struct br_filter filter;
    enum br_hash hash; /**< From --hash, or BR_HASH_COUNT. */
    struct br_manifest manifest;
    struct br_schemas schemas;
    struct br_budget budget;
    const char *journal_path; /**< NULL if the job has none. */
    struct br_journal journal;
    struct br_links links;
    struct br_named *sources;        /**< One for each of `options.sources`. */
    bool has_folder, has_one_folder; /**< Among its sources, and as the only one. */
    struct br_web web;
    const char *post_origin;           /**< Of --post, up to its path. */
    const struct br_frame *last_frame; /* the feed's thread's, like `frames` */
    struct br_arena frames;
    bool repeats_safely; /**< Sending an item twice does no harm. */
    struct br_trace trace;
    const char *spool_folder; /**< For temporary files; NULL is the temporary folder. */
    struct br_own_path *own_paths;
};

/** Blocks. Checks the options and loads the files they name. Release *out even on error. */
struct br_error *br__plan_new(const struct br_job_options *options, struct br_plan **out);

/** Any thread. Release is shaped to be a destructor, and accepts NULL. */
struct br_plan *br__plan_ref(struct br_plan *plan);
void br__plan_release(void *plan);

/** Before the job starts. Both give text that lives as long as the plan, or NULL for no memory. */
const char *br__plan_copy(struct br_plan *plan, const char *text);
const char *br__plan_keep(struct br_plan *plan, struct br_buf *text); /**< Releases `text`. */

/** On the feed's thread. It lives as long as the plan; NULL when out of memory. */
const struct br_frame *br__plan_frame(struct br_plan *plan, const struct br_format *format,
                                      const char *head, size_t length);

bool br__plan_has_command(const struct br_plan *plan);

/** Whether each item goes to a command or is posted, which may keep it waiting for long. */
bool br__plan_delivers(const struct br_plan *plan);

/** Whether one item decides the run. URLs are then mirrors, and may all have the same name. */
bool br__plan_has_one_winner(const struct br_plan *plan);

struct br_backoff br__plan_backoff(const struct br_plan *plan);

bool br__plan_checks_content(const struct br_plan *plan, const struct br_item *item);

/** Whether the check step reads the item, for its content or a digest. */
bool br__plan_reads(const struct br_plan *plan, const struct br_item *item);

/** `path` with the shard's number, if there is one. It lives as long as the plan; NULL: no memory.
 */
const char *br__plan_shard_name(struct br_plan *plan, const char *path);

/** Where a path has a shard's number, as in ".shard-3". `length` is 0 if it has none. */
struct br_shard_mark {
    size_t start, length;
    unsigned long number;
};

struct br_shard_mark br__shard_mark_of(const char *path);

/** br__path_extension() of an output, whose name may end in its shard's number instead. */
const char *br__output_extension(const char *path);

/** Files and folders that the run writes or takes its settings from, which are never items. */
enum br_own_role { BR_NOT_OWN, BR_OWN_SETTING, BR_OWN_DEFAULT_OUTPUT, BR_OWN_OUTPUT };

/** Before the job starts. Refuses an output that has another role already. */
struct br_error *br__plan_own(struct br_plan *plan, const char *path, enum br_own_role role);

/** Quick, unless `may_be_link` or the base name is that of an own file. */
enum br_own_role br__plan_role_of(const struct br_plan *plan, const char *path, bool may_be_link);

#endif
