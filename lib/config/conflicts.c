#include "config/conflicts.h"

#include <strings.h>

#include "http/url.h"

static bool is_method(const char *name) {
    static const char *const methods[] = {"POST", "PUT", "PATCH", "DELETE"};
    for (size_t i = 0; i < BR_COUNT(methods); i++)
        if (strcasecmp(name, methods[i]) == 0)
            return true;
    return false;
}

static bool is_pointer(const char *text) {
    return !text || *text == '/';
}

static bool are_expectations(const struct br_strings *texts) {
    for (size_t i = 0; i < texts->count; i++) {
        const char *text = texts->items[i];
        bool is_denial = *text == '!', has_value = strchr(text, '=');
        if (!is_pointer(text + is_denial) || has_value == is_denial)
            return false;
    }
    return true;
}

static bool are_form_fields(const struct br_strings *texts) {
    for (size_t i = 0; i < texts->count; i++)
        if (*texts->items[i] == '=' || !strchr(texts->items[i], '='))
            return false;
    return true;
}

/* Two pointers, either of which may be empty. */
static bool is_match(const char *text) {
    const char *equals = strchr(text, '=');
    return equals && (text == equals || *text == '/') && (!equals[1] || equals[1] == '/');
}

/* Each is NAME=POINTER, with a name of its own. */
static bool are_picks(const struct br_strings *texts) {
    for (size_t i = 0; i < texts->count; i++) {
        const char *name = texts->items[i];
        size_t length = strcspn(name, "=");
        if (!length || !name[length] || (name[length + 1] && name[length + 1] != '/'))
            return false;
        for (size_t earlier = 0; earlier < i; earlier++)
            if (strncmp(texts->items[earlier], name, length + 1) == 0)
                return false;
    }
    return true;
}

static bool are_names(const char *list) {
    return *list && *list != ',' && !strstr(list, ",,") && list[strlen(list) - 1] != ',';
}

static bool is_dash(const char *path) {
    return path && strcmp(path, "-") == 0;
}

static size_t count_dashes(const struct br_job_options *options) {
    size_t count = (size_t)(is_dash(options->good_to) + is_dash(options->failed_to) +
                            is_dash(options->trace) + is_dash(options->results_to));
    for (size_t i = 0; i < options->reports.count; i++)
        count += is_dash(options->reports.items[i]);
    return count;
}

/* Whether some source is a URL, or is a list that may hold one. */
static bool may_have_urls(const struct br_job_options *options) {
    for (size_t i = 0; i < options->sources.count; i++)
        if (br__url_has_scheme(options->sources.items[i]))
            return true;
    return options->lists.count;
}

bool br__options_sign_in(const struct br_job_options *options) {
    return options->headers.count || options->source_headers.count || options->header_command ||
           options->cert || options->netrc;
}

static bool has_command(const struct br_job_options *options) {
    return options->command.count || options->shell;
}

/* One that is started anew for each item or batch. */
static bool has_plain_command(const struct br_job_options *options) {
    return has_command(options) && !options->worker;
}

static bool runs_code(const struct br_job_options *options) {
    return has_command(options) || options->step.run;
}

static bool moves_files(const struct br_job_options *options) {
    return options->move_good || options->move_failed;
}

struct conflict {
    bool is_there;
    const char *message;
};

static struct br_error *refuse_first(const struct conflict *conflicts, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (conflicts[i].is_there)
            return br_error_new(BR_USAGE, "%s", conflicts[i].message);
    return NULL;
}

static struct br_error *check_actions(const struct br_job_options *options) {
    bool reads = options->check || options->schemas.count || options->checksums || options->hash ||
                 options->records || options->key;
    const struct conflict conflicts[] = {
        {options->command.count && options->shell,
         "give either --shell or a command after '--', not both"},
        {options->save_as && !options->save, "--save-as goes with --save"},
        {options->save && runs_code(options),
         "with a command, URLs are not fetched; --save them in a run of their own"},
        {options->post && (has_plain_command(options) || options->save),
         "--post goes with neither --save nor a command, unless that is a --worker"},
        {options->get && (options->post || runs_code(options) || options->merge),
         "--get goes with neither --post, --merge nor a command"},
        {options->get && !br__url_is_web(options->get), "--get needs an http or https URL"},
        {options->get && !options->records,
         "--get goes with --records; to fetch a list of URLs, use --from"},
        {options->step.run && has_command(options), "give either a step or a command, not both"},
        {options->records && options->save && !options->get,
         "with --records, --save needs --get to give each record an address"},
        {options->merge && (runs_code(options) || moves_files(options) || reads || options->save ||
                            options->post || options->resume || options->journal ||
                            options->shard.count || options->lists.count),
         "--merge only joins reports: give it their names and the outputs"},
        {options->merge && !options->sources.count, "--merge needs the reports to join"},
    };
    return refuse_first(conflicts, BR_COUNT(conflicts));
}

static struct br_error *check_sending(const struct br_job_options *options) {
    const struct conflict conflicts[] = {
        {options->post && !br__url_is_web(options->post), "--post needs an http or https URL"},
        {!options->post && (options->method || options->idempotency_key || options->resend),
         "-X, --idempotency-key and --resend go with --post"},
        {options->method && !is_method(options->method), "-X takes POST, PUT, PATCH or DELETE"},
        {!options->post &&
             (options->body || options->form.count || options->batch_as || options->each),
         "--body, --form, --batch-as and --each go with --post"},
        {options->post && !options->records && (options->body || options->batch),
         "with --post, --body and --batch go with --records"},
        {options->form.count && (options->body || options->batch),
         "--form goes with neither --body nor --batch"},
        {!are_form_fields(&options->form), "--form takes NAME=VALUE, such as 'email={email}'"},
        {!options->post && (options->repeats || options->stored),
         "--repeats and --stored go with --post"},
        {options->stored && (options->resend || options->restart),
         "--stored sends nothing, so it goes with neither --resend nor --restart"},
    };
    return refuse_first(conflicts, BR_COUNT(conflicts));
}

static struct br_error *check_replies(const struct br_job_options *options) {
    const struct conflict conflicts[] = {
        {!are_expectations(&options->expect), "--expect takes a JSON pointer and a value, such as "
                                              "/ok=true, or one after '!', such as '!/errors'"},
        {options->expect.count && !options->post && !options->get,
         "--expect goes with --post or --get"},
        {!are_picks(&options->picks),
         "each --pick takes a name of its own and a JSON pointer, such as id=/id"},
        {options->picks.count && !options->post && !options->get && !runs_code(options),
         "--pick goes with --post, --get or a command"},
        {options->save && (options->expect.count || options->picks.count),
         "--expect and --pick read a reply that is not saved, so they do not go with --save"},
    };
    return refuse_first(conflicts, BR_COUNT(conflicts));
}

static struct br_error *check_batches(const struct br_job_options *options) {
    const struct conflict conflicts[] = {
        {!options->batch && (options->batch_as || options->each),
         "--batch-as and --each go with --batch"},
        {options->each && *options->each && !is_pointer(options->each),
         "--each takes a JSON pointer, such as /items, or '' for the whole reply"},
        {options->each && !options->expect.count,
         "--each needs --expect to tell a good result, such as --expect '!/error'"},
        {options->match && !options->each, "--match goes with --each"},
        {options->match && !is_match(options->match),
         "--match takes two JSON pointers, such as /_id=/id"},
        {options->batch && !options->post && !runs_code(options),
         "--batch goes with --post or a command"},
        {options->bisect && !options->batch, "--bisect goes with --batch"},
    };
    return refuse_first(conflicts, BR_COUNT(conflicts));
}

static struct br_error *check_code(const struct br_job_options *options) {
    const struct conflict conflicts[] = {
        {options->worker && !has_command(options),
         "--worker needs a command after '--', or --shell"},
        {options->batch && !options->post && runs_code(options) && !has_plain_command(options),
         "a worker or a step gets one item at a time, so --batch goes with it only under --post"},
        {options->batch && has_plain_command(options) && (options->picks.count || options->output),
         "--pick and --output are for one item's command, so they do not go with --batch"},
        {options->output && !has_plain_command(options),
         "--output goes with a command that is no --worker"},
        {options->depends.count && (!runs_code(options) || options->post),
         "--depends goes with a command, and not with --post, which repeats nothing"},
    };
    return refuse_first(conflicts, BR_COUNT(conflicts));
}

static struct br_error *check_keys(const struct br_job_options *options) {
    bool keys_files = options->key && !options->records;
    const struct conflict conflicts[] = {
        {keys_files && (runs_code(options) || options->post || options->save),
         "with --post, --save or a command, --key needs --records; to compare the keys of whole "
         "files, check them in a run of their own"},
        {keys_files && options->shard.count, "a shard does not see the keys in other shards' "
                                             "files; add --records, which shards by key"},
        {keys_files && moves_files(options) && options->resume,
         "--resume cannot compare the --key of files that have been moved; leave it out to check "
         "those that are left"},
        {options->key && !are_names(options->key),
         "--key takes the names of fields, such as id or shop,sku"},
    };
    return refuse_first(conflicts, BR_COUNT(conflicts));
}

static struct br_error *check_sources(const struct br_job_options *options) {
    const struct conflict conflicts[] = {
        {!options->records && (options->at || options->next), "--at and --next go with --records"},
        {!is_pointer(options->at) || !is_pointer(options->next),
         "--at and --next take a JSON pointer, such as /data/items"},
        {options->records && (options->checksums || options->hash),
         "--checksums and --hash work on files, not on --records"},
        {options->read.no_header && options->read.header_line,
         "--no-header and --header-line contradict each other"},
        {options->read.strict_cells && (options->read.date_order || options->read.decimal == ','),
         "--strict-cells takes only ISO dates and a decimal point, so it goes with neither "
         "--date-order nor a decimal comma"},
        {(options->page || options->source_headers.count) &&
             (!options->records || !may_have_urls(options)),
         "--page and --source-header go with --records from a URL"},
        {options->page && options->next, "give either --next or --page, not both"},
    };
    return refuse_first(conflicts, BR_COUNT(conflicts));
}

static struct br_error *check_outputs_and_shards(const struct br_job_options *options) {
    const struct conflict conflicts[] = {
        {is_dash(options->journal), "--journal must be a file"},
        {count_dashes(options) > 1, "only one output can go to standard output"},
        {options->resume && options->restart, "--resume and --restart contradict each other"},
        {options->shard.number > options->shard.count || options->shard.count > BR_MAX_SHARDS,
         "--shard I/N needs an I of at most N, and an N of at most 1000000"},
    };
    return refuse_first(conflicts, BR_COUNT(conflicts));
}

static struct br_error *check_requests(const struct br_job_options *options) {
    bool fetches = may_have_urls(options) && (!runs_code(options) || options->records);
    bool shapes_requests =
        br__options_sign_in(options) || options->cacert || options->insecure || options->per_host;
    const struct conflict conflicts[] = {
        {options->cert_key && !options->cert, "--cert-key goes with --cert"},
        {options->save && !fetches && !options->get,
         "--save keeps downloads, but no source is a URL; for a file of URLs, use --from"},
        {shapes_requests && !fetches && !options->post && !options->get,
         "-H, --header-command, --netrc, --cert, --cacert, --insecure and --per-host go with URLs "
         "that batchrun fetches, or with --post"},
        {options->accept && (!fetches || options->records) && !options->post && !options->get,
         "--accept goes with URLs that batchrun fetches as items, or with --post"},
    };
    return refuse_first(conflicts, BR_COUNT(conflicts));
}

struct br_error *br__options_check(const struct br_job_options *options) {
    static struct br_error *(*const checks[])(const struct br_job_options *) = {
        check_actions, check_sending, check_replies, check_batches,
        check_code,    check_keys,    check_sources, check_outputs_and_shards,
        check_requests};
    struct br_error *err = NULL;
    for (size_t i = 0; !err && i < BR_COUNT(checks); i++)
        err = checks[i](options);
    return err;
}
