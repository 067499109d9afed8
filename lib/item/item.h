/*
 * What flows from a source through the steps to the collector: an item, with its outcome so far.
 * It has one owner at a time. A worker only reads it and fills in a copy, so that the loop can
 * still settle the item if the worker gets stuck.
 */
#ifndef BR_ITEM_ITEM_H
#define BR_ITEM_ITEM_H

#include <batchrun/outcome.h>

#include "base/buf.h"
#include "base/fs.h"
#include "format/checksums.h"
#include "item/body.h"
#include "item/download.h"
#include "item/origin.h"
#include "item/slab.h"

enum br_item_kind {
    BR_ITEM_FILE,
    BR_ITEM_PIPE, /**< The content of standard input, or of a pipe that the shell handed down. */
    BR_ITEM_URL,
    BR_ITEM_RECORD,
    BR_ITEM_BROKEN_SOURCE, /**< It stands for a source that could not be read to its end. */
    BR_ITEM_SOURCE_END,    /**< It follows the records of a source, and is no item to the user. */
};

/** The items under way may weigh this much in all. */
#define BR_WINDOW_BYTES (16 * BR_MIB)

/** For an item that was carried over at first, and so has no place in the order of output. */
#define BR_NO_OUTPUT_ORDER UINT64_MAX

struct br_record {
    struct br_origin *origin;
    struct br_position position;
    const char *text; /**< As its file has it. It lies in the item, before BR_PADDING zeros. */
    size_t length;
    char *json; /**< Owned. What a step has put in its place; see br__item_json(). */
    size_t json_length;
    bool has_two_way_cell; /**< It failed, since its table does not show what a cell means. */
};

/** For a step that lets only so many items wait in the steps after it. */
struct br_item_watcher {
    void (*on_begun)(struct br_item_watcher *watcher);
};

/** What an item is, as a hash. */
struct br_key {
    uint64_t high, low;
};

struct br_payload;

struct br_item {
    /** Owns its strings and problems, apart from `item` and `format`. */
    struct br_outcome outcome;
    enum br_item_kind kind;
    unsigned steps_passed; /**< Of the job's route. */
    uint64_t output_order; /**< Its place in this run, without the gaps that `index` may have. */
    struct br_item_watcher *watcher;
    struct br_key key;
    uint64_t salt;      /**< Part of its version in the journal. */
    bool has_key;       /**< Only where there is a journal. */
    bool is_send;       /**< Its key and its salt are those of an entry that the sender chose. */
    bool carried;       /**< Its outcome comes from a journal or a report; it may still be moved. */
    bool may_be_stored; /**< A server may have it, so it must not be sent again. */
    bool counted;       /**< In the pool's tally. */
    bool came_second;   /**< Another item has won the run, so nothing acts on this one. */
    struct br_stamp stamp;              /**< Of the file as it was read; zero if it was not. */
    const struct br_checksum *checksum; /**< Its line in the checksum list, if it has one. */
    struct br_body *body;               /**< Owned. What was fetched, if a later step needs it. */
    struct br_download *download;       /**< Owned. NULL unless it is to be saved. */
    struct br_key_block *keys;          /**< Owned, and left out of a copy. Of a file's records. */
    struct br_source_tally *tally;      /**< Owned. Of the source that it ends. */
    struct br_payload *payload; /**< Owned, and left out of a copy. What is sent in its place. */
    struct br_record record;    /**< Its `origin` is NULL unless it is one. */
    size_t weight;              /**< What it holds of the pool's window. Never changes. */
    size_t relative;            /**< Where the path below the source starts in `name`. */
    size_t length, size;
    struct br_slab *slab; /* that it lies in; NULL if it is from malloc() */
    /** Exact. Show only `outcome.item`, which hides a password. */
    char name[];
};

/** `name` is terminated. NULL when out of memory. */
struct br_item *br__item_new(enum br_item_kind kind, const char *name, size_t length);

/** The same. `slab` is where br__slab_alloc() takes it from, or NULL for malloc(). */
struct br_item *br__item_new_file(struct br_slabs *slab, const char *path);

/** The same. It copies the text of `record`, and takes over a reference to its origin, unless it
 * fails. */
struct br_item *br__item_new_record(struct br_slabs *slab, const struct br_buf *name,
                                    const struct br_record *record);

struct br_item *br__item_copy(const struct br_item *item);

/** Shaped to be a destructor. Accepts NULL. */
void br__item_free(void *item);

/** For a walk over items that another core has written to: fetches one that will soon be next. */
static inline void br__item_prefetch(struct br_item *const *items, size_t at, size_t count) {
    enum { AHEAD = 6 };
    if (at + AHEAD >= count)
        return;
    const struct br_item *item = items[at + AHEAD];
    __builtin_prefetch(&item->outcome.error, 1);
    __builtin_prefetch(&item->steps_passed, 1);
    __builtin_prefetch(&item->carried, 1);
    __builtin_prefetch(&item->record, 1);
}

/** Leaves only the index and the name. */
void br__item_clear_outcome(struct br_item *item);

/** Takes `problem` and adds it after the others. NULL is no problem. */
void br__item_fail(struct br_item *item, struct br_error *problem);

/** Takes `problem` in place of all the others, which it makes void. */
void br__item_overrule(struct br_item *item, struct br_error *problem);

/** Moves the problems out of `findings`. */
void br__item_take_problems(struct br_item *item, struct br_findings *findings);

/** Copies into the outcome how a table was read, if `findings` are those of one. */
void br__item_note_table(struct br_item *item, const struct br_findings *findings);

/** Takes `text`, a malloc'd string, as one of the outcome's; NULL fails the item as out of memory.
 */
void br__item_set_text(struct br_item *item, const char **member, char *text);

/** Adds a line to what a dry run prints. */
void br__item_plan(struct br_item *item, const char *line);

/** A record's JSON, before BR_PADDING zeros. A row or document has one once it has been checked. */
static inline const char *br__item_json(const struct br_item *item, size_t *length) {
    *length = item->record.json ? item->record.json_length : item->record.length;
    return item->record.json ? item->record.json : item->record.text;
}

/** Adds that JSON on one line. No string holds a raw line break, so it means the same. */
void br__item_add_json_line(struct br_buf *out, const struct br_item *item);

/** The address that is fetched for `item`, or NULL. */
static inline const char *br__item_url(const struct br_item *item) {
    if (item->kind == BR_ITEM_URL)
        return item->name;
    return item->download ? item->download->url : NULL;
}

/** Gives a record a copy of `json` to be sent in place of its text. Out of memory, it fails. */
void br__item_replace_json(struct br_item *item, const struct br_buf *json);

/** On the loop. Work on the item has begun, or never will. */
void br__item_begin(struct br_item *item);

/** Sets `outcome.json`, unless that was done. False when out of memory. */
bool br__item_render(struct br_item *item);

#endif
