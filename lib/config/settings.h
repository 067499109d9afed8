/*
 * What each part of a job is told. config.c resolves these once from the options, and they do not
 * change afterwards. A source or a step gets its own and no other, so it cannot depend on what else
 * the job does.
 */
#ifndef BR_CONFIG_SETTINGS_H
#define BR_CONFIG_SETTINGS_H

#include <batchrun/read.h>
#include <batchrun/retry.h>
#include <batchrun/step.h>

#include "config/callbacks.h"
#include "config/filter.h"
#include "config/fingerprint.h"
#include "config/formats.h"
#include "config/manifest.h"
#include "config/named.h"
#include "config/own_paths.h"
#include "config/schemas.h"
#include "format/key.h"
#include "http/headers.h"
#include "http/options.h"
#include "http/statuses.h"

enum br_action { BR_ACTION_CHECK, BR_ACTION_SAVE, BR_ACTION_COMMAND, BR_ACTION_POST };

/** As journals are named. */
const char *br__action_name(enum br_action action);

/** How content becomes values. */
struct br_reader_settings {
    struct br_read_options options;
    struct br_formats formats;
    struct br_rules encodings;
    struct br_schemas schemas;
    struct br_key_fields key;
    const struct br_filter *filter; /**< For the members of archives. */
};

/** How a page of records leads to the next. */
struct br_page_rule {
    enum {
        BR_PAGE_BY_LINK,
        BR_PAGE_BY_ADDRESS,
        BR_PAGE_BY_CURSOR,
        BR_PAGE_BY_LAST_RECORD,
        BR_PAGE_BY_NUMBER,
        BR_PAGE_BY_OFFSET,
    } kind;
    const char *name;    /**< Of the parameter that it sets, or NULL. */
    const char *pointer; /**< To the address or the value, or NULL. */
};

/** What holds for every request. */
struct br_web_settings {
    struct br_headers headers;  /**< As given, so with their placeholders. */
    struct br_statuses *accept; /**< NULL for 2xx. */
    uint64_t largest_body;
    struct br_http_options http;   /**< Apart from `limit` and `spare`. */
    struct br_retry_options retry; /**< Only `retries` and `backoff`. */
    const char *header_command;    /**< Or NULL. */
    struct br_page_rule page_rule;
    struct br_headers page_headers;
    bool is_traced;
};

/** Which file name a URL goes by. */
struct br_naming_settings {
    const char *save_folder;   /**< Or NULL. */
    const char *checksum_list; /**< Or NULL. */
    const struct br_manifest *manifest;
    const struct br_own_paths *own;
    const char *save_as;      /**< NULL for the last segment of the address. */
    const char *record_url;   /**< The template of a record's address, or NULL. */
    const char *listed_in[3]; /**< The folders that a name in the list may have resolved to. */
    bool are_copies; /**< Of one file. Only one will be saved, so they may all have one name. */
};

/** Where each item is posted to. */
struct br_address_settings {
    const char *template;
    bool has_fields, has_names; /**< Placeholders that are filled from values, and any others. */
    bool is_overwritten;        /**< A later request to the same address replaces an earlier one. */
};

struct br_source_settings {
    struct br_names named, lists;
    bool are_reports;      /**< The named ones are to be merged. */
    bool lists_hold_words; /**< A line need not be a path or a URL. */
    bool null_separated;
    struct br_filter filter;
    struct br_shard shard;
    const struct br_own_paths *own;
    struct br_naming_settings naming;
    const char *url_refusal;  /**< Why no URL can be an item, or NULL. */
    const char *pipe_refusal; /**< The same for the content of a pipe. */
    bool sends;               /**< Its items are posted. */
    bool moves;               /**< Its files are moved once they, or their records, have settled. */
    struct br_address_settings address;
    uint64_t timeout_ms;      /**< For reading a file that is to be sent. */
    struct br_named stored;   /**< Its name is NULL without --stored. */
    const char *spool_folder; /**< Or NULL for the temporary folder. */
    bool items_may_wait;      /**< Each by itself, for a slot or a retry, and so for long. */

    bool cuts_records;
    bool keys_span_sources; /**< A key must be unique in the whole run. */
    const struct br_reader_settings *reader;
    const char *at;
    const struct br_web_settings *web;
    const char *header_origin; /**< Unless NULL, pages elsewhere do not get the headers. */
    size_t records_ahead;      /**< How many may be under way before the next page is fetched. */
    const struct br_callbacks *callbacks;
};

struct br_fetch_settings {
    const struct br_web_settings *web;
    bool keeps_bodies;
    bool dry_run;
};

struct br_check_settings {
    const struct br_reader_settings *reader;
    bool reads_files, reads_bodies; /**< Whether their content is checked. */
    bool needs_reader;         /**< A file that no reader checks fails, since it is acted on. */
    enum br_hash shown_hash;   /**< BR_HASH_COUNT for none. */
    const char *checksum_list; /**< Or NULL. */
    bool makes_json;           /**< Each record needs its JSON. */
    uint64_t timeout_ms;
};

struct br_save_settings {
    const struct br_naming_settings *naming;
    bool dry_run;
};

/** The most bytes of records in one request. */
#define BR_LARGEST_BATCH (5 * BR_MIB)

/** How many items share a request or a command. */
struct br_group_settings {
    size_t most;     /**< At least 1. */
    bool is_batched; /**< Even one item goes in the shape of a batch. */
    bool bisect;
};

struct br_command_settings {
    const struct br_group_settings *groups;
    struct br_strings picks; /**< Each "NAME=POINTER". */
    struct br_strings words;
    const char *shell;  /**< In place of the words. */
    const char *output; /**< The template of the file that it makes, or NULL. */
    uint64_t max_size;  /**< Of output that is read as JSON. */
    bool is_worker;
    bool has_fields; /**< Its items are records. */
    bool keep_order, dry_run;
    int output_fd; /**< Where its standard output goes. */
    const char *spool_folder;
    uint64_t timeout_ms, interval_ns;
    struct br_retry_options retry; /**< Only `retries` and `backoff`. */
    const struct br_callbacks *callbacks;
};

/** For a worker or a C function. */
struct br_code_settings {
    const struct br_command_settings *command; /**< The worker's. */
    struct br_step_options function;
    struct br_strings picks;
    uint64_t max_size; /**< Of a worker's line, or of a function's file, where 0 is the default. */
    uint64_t timeout_ms, interval_ns;
    struct br_retry_options retry; /**< Only `retries` and `backoff`. */
    bool feeds_post;               /**< So a record that it gives back is used. */
    bool keeps_item_order;         /**< Good items leave in the order in which they came. */
    bool dry_run;
};

/** One of `body` and `form` is set. */
struct br_reshape_settings {
    bool has_other_fields;  /**< The user's code may give a row fields that are no columns. */
    const char *body;       /**< The text of the template. */
    struct br_strings form; /**< Each "NAME=VALUE". */
    const char *boundary;   /**< Set if the form is multipart. */
    bool makes_lines;       /**< So the body may hold two values. */
    bool has_fields;        /**< Its items are records. */
    bool is_batched;        /**< So its payloads are freed together. */
    const struct br_reader_settings *reader;
    const struct br_callbacks *callbacks;
};

/** They also serve --get. */
struct br_post_settings {
    const struct br_group_settings *groups;
    const char *batch_as; /**< NULL for an array, "lines" or a template. */
    const char *each, *match;
    const char *media_type;  /**< Of what is sent; NULL if each item has its own. */
    struct br_strings picks; /**< Each "NAME=POINTER". */
    const struct br_web_settings *web;
    const struct br_reader_settings *reader; /**< For the media type of a file. */
    const char *url, *origin, *method;
    struct br_strings expect;
    bool has_fields; /**< Its items are records. */
    bool sends_key;
    bool repeats_safely; /**< Sending an item twice does no harm. */
    bool last_wins;      /**< A record of a batch may overwrite one before it. */
    bool dry_run;
};

struct br_move_settings {
    const char *good, *failed; /**< Either may be NULL. */
    struct br_names sources;
    const struct br_own_paths *own;
    bool dry_run;
};

/** What the decision whether to run an item again takes from the options. */
struct br_policy {
    bool resend;
    bool repeats_safely; /**< Sending an item twice does no harm. */
    bool updates;        /**< The method is not POST. */
    bool overwrites;     /**< It is PUT or DELETE. */
    enum br_repeats repeats;
};

/** What picks a record's shard. Journals store the letters. */
enum br_shard_rule {
    BR_SHARD_BY_OLD_KEY = 'o', /**< Its values, hashed as in journals of format 1. */
    BR_SHARD_BY_VALUES = 'v',
    BR_SHARD_BY_KEY = 'k',
    BR_SHARD_BY_ADDRESS = 'a',
    BR_SHARD_BY_FILE = 'f',
};

struct br_journal_settings {
    uint64_t depends; /**< A hash of the files that every item's result depends on; or 0. */
    const char *path; /**< NULL if the job has none. */
    enum br_action action;
    bool resume, restart, dry_run;
    bool has_one_folder; /**< As its only source, so files are known by their path below it. */
    bool moves;
    char shard_rule;

    /* For posts. The numbers are hashes. */
    struct br_policy policy;
    uint64_t destination, manner, key_fields;
    bool address_varies;
    bool keeps_order; /**< Of the requests to one address. */
    bool sends_nothing;
    struct br_strings other_shards; /**< Journals of the same job under other numbers of shards. */
    const struct br_list_settings *lists;

    struct br_action_fingerprint fingerprint;
    uint64_t checks_fingerprint;
    const struct br_source_settings *sources;
    const struct br_check_settings *check; /**< What a carried outcome must have passed. */
    const struct br_callbacks *callbacks;
};

enum br_list_kind {
    BR_LIST_GOOD,
    BR_LIST_FAILED,
    BR_LIST_UNCONFIRMED,
    BR_LIST_DUPLICATE,
    BR_LIST_RESULTS,
    BR_LIST_COUNT
};

struct br_list_settings {
    struct br_list_paths {
        const char *whole;   /**< NULL if the list is not wanted. */
        const char *partial; /**< For a run that did not finish. NULL for a stream. */
    } paths[BR_LIST_COUNT];
    struct br_strings picks; /**< Each "NAME=POINTER", for the columns of the results. */
    bool hold_records, null_separated;
    bool urls_are_private; /**< It takes the job's headers to fetch them. */
    const struct br_reader_settings *reader;
    struct br_names sources;
    const struct br_callbacks *callbacks;
};

#endif
