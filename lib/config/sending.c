/* What the options mean for a job that posts: where its items go, and how they are told apart. */
#include <ctype.h>

#include "base/hash.h"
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

/* These come from a record's name or place, and all others from its values. */
static bool is_name_placeholder(const char *text) {
    static const char *const names[] = {"{.}", "{/}", "{//}", "{/.}", "{#}"};
    for (size_t i = 0; i < BR_COUNT(names); i++)
        if (strncmp(text, names[i], strlen(names[i])) == 0)
            return true;
    return false;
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

struct br_error *br__config_set_sending(struct br_config *config,
                                        const struct br_job_options *options) {
    struct br_journal_settings *journal = &config->journal;
    const char *method = config->post.method;
    /* A later run makes other batches, whose keys the server has not seen. */
    bool repeats_safely =
        config->post.repeats_safely && !(options->batch && options->idempotency_key);
    journal->policy = (struct br_policy){.resend = options->resend,
                                         .repeats_safely = repeats_safely,
                                         .repeats = options->repeats,
                                         .updates = strcmp(method, "POST") != 0,
                                         .overwrites = strcmp(method, "PUT") == 0 ||
                                                       strcmp(method, "DELETE") == 0};
    set_address(config);
    struct br_buf url = {0};
    br__url_add_without_credentials(&url, config->post.url);
    journal->destination = hash_destination(br__buf_text(&url));
    journal->manner = hash_manner(config, br__buf_text(&url));
    config->is_out_of_memory |= url.failed;
    br__buf_release(&url);
    journal->key_fields = hash_key_fields(&config->reader.key);
    journal->address_varies =
        config->sources.address.has_fields || config->sources.address.has_names;
    journal->keeps_order = journal->address_varies
                               ? journal->policy.updates
                               : journal->policy.overwrites && !journal->key_fields;
    journal->sends_nothing = options->stored;
    if (!options->records)
        journal->shard_rule = BR_SHARD_BY_FILE;
    if (journal->shard_rule == BR_SHARD_BY_OLD_KEY)
        journal->shard_rule = journal->keeps_order ? BR_SHARD_BY_ADDRESS : BR_SHARD_BY_VALUES;
    /* A record that waited for the one before it would never share a batch with it. */
    if (options->batch && journal->keeps_order) {
        journal->keeps_order = false;
        config->web.http.per_host = 1;
    }
    return br__notes_follow(config, !options->journal);
}
