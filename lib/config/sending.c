/* What the options mean for a job that posts: where its items go, and how they are told apart. */
#include <ctype.h>

#include "base/hash.h"
#include "base/placeholder.h"
#include "config/config.h"
#include "config/notes.h"
#include "http/library.h"
#include "http/url.h"

static uint64_t hash_lower_case(uint64_t hash, const char *text, size_t length) {
    for (size_t i = 0; i < length; i++)
        hash = br__hash_number(hash, (uint64_t)tolower((unsigned char)text[i]));
    return hash;
}

/* A secret that is not named like a credential may as well pick a tenant or a channel. */
static uint64_t hash_secrets_in(const struct br_config *config, const char *text) {
    const struct br_secrets *secrets = &config->web.http.stand_ins;
    uint64_t hash = 0;
    for (size_t i = 0; i < secrets->count; i++)
        if (strstr(text, secrets->items[i].stand_in))
            hash = br__hash_text(hash, secrets->items[i].value);
    return hash;
}

/* The scheme and the host are the same in any letter case. */
static uint64_t hash_destination(const char *url) {
    size_t origin = br__url_origin_length(url);
    return br__hash_text(hash_lower_case(0, url, origin), url + origin + (url[origin] == '/'));
}

/* What makes two sends of one item different requests. The order of the headers does not. */
static uint64_t hash_manner(const struct br_config *config, const char *url) {
    uint64_t headers = hash_secrets_in(config, url);
    for (const struct curl_slist *line = config->web.headers.first; line; line = line->next) {
        size_t name = strcspn(line->data, ":;");
        const char *value = line->data + name + strspn(line->data + name, ":; \t");
        if (!br__url_is_credential_name(line->data, name))
            headers += br__hash_text(hash_lower_case(0, line->data, name), value) +
                       hash_secrets_in(config, value);
    }
    uint64_t hash =
        br__hash_number(br__hash_text(headers, config->post.method), config->post.sends_key);
    if (config->reshape.body)
        hash = br__hash_text(hash, config->reshape.body);
    for (size_t i = 0; i < config->reshape.form.count; i++)
        hash = br__hash_text(hash, config->reshape.form.items[i]);
    return hash;
}

static uint64_t hash_key_fields(const struct br_key_fields *key) {
    uint64_t hash = 0;
    for (size_t i = 0; i < key->count; i++)
        hash = br__hash_number(hash_lower_case(hash, key->names[i], strlen(key->names[i])), i);
    return hash;
}

/* Whether the placeholder at `brace` comes from a record's name or place, not from its values. */
static bool is_name_placeholder(const char *brace) {
    size_t length = strcspn(brace + 1, "}");
    if (!brace[1 + length])
        return false;
    switch (br__placeholder_kind(brace + 1, length)) {
    case BR_PIECE_STEM:
    case BR_PIECE_BASE:
    case BR_PIECE_FOLDER:
    case BR_PIECE_BASE_STEM:
    case BR_PIECE_NUMBER:
        return true;
    default:
        return false;
    }
}

static void set_address(struct br_config *config) {
    const struct br_post_settings *post = &config->post;
    struct br_address_settings *address = &config->sources.address;
    address->template = post->url;
    address->is_overwritten = config->journal.policy.updates;
    for (const char *brace = post->url; (brace = strchr(brace, '{')); brace++) {
        bool is_name = !post->has_fields || is_name_placeholder(brace);
        address->has_names |= is_name;
        address->has_fields |= !is_name;
    }
}

static struct br_policy choose_policy(const struct br_post_settings *post,
                                      const struct br_job_options *options) {
    /* A later run makes other batches, whose keys the server has not seen. */
    bool has_new_keys = options->batch && options->idempotency_key;
    return (struct br_policy){.resend = options->resend,
                              .repeats_safely = post->repeats_safely && !has_new_keys,
                              .repeats = options->repeats,
                              .updates = strcmp(post->method, "POST") != 0,
                              .overwrites = br__method_overwrites(post->method)};
}

static void set_hashes(struct br_config *config) {
    struct br_journal_settings *journal = &config->journal;
    struct br_buf url = {0};
    br__url_add_without_credentials(&url, config->post.url);
    journal->destination = hash_destination(br__buf_text(&url));
    journal->manner = hash_manner(config, br__buf_text(&url));
    journal->key_fields = hash_key_fields(&config->reader.key);
    config->is_out_of_memory |= url.failed;
    br__buf_release(&url);
}

/* Whether two requests to one address may be about the same thing, so that the later must win. */
static bool needs_order(const struct br_journal_settings *journal) {
    if (journal->address_varies)
        return journal->policy.updates;
    return journal->policy.overwrites && !journal->key_fields;
}

struct br_error *br__config_set_sending(struct br_config *config,
                                        const struct br_job_options *options) {
    struct br_journal_settings *journal = &config->journal;
    journal->policy = choose_policy(&config->post, options);
    set_address(config);
    set_hashes(config);
    journal->address_varies =
        config->sources.address.has_fields || config->sources.address.has_names;
    journal->keeps_order = needs_order(journal);
    journal->sends_nothing = options->stored;
    if (!options->records)
        journal->shard_rule = BR_SHARD_BY_FILE;
    if (journal->shard_rule == BR_SHARD_BY_OLD_KEY)
        journal->shard_rule = journal->keeps_order ? BR_SHARD_BY_ADDRESS : BR_SHARD_BY_VALUES;
    /* A record that waited for the one before it would never share a batch with it. */
    if (options->batch && journal->keeps_order) {
        journal->keeps_order = false;
        config->post.last_wins = true;
        config->web.http.per_host = 1;
    }
    return br__notes_follow(config, !options->journal);
}
