/* What the options say about the bodies that are sent, and about the replies to them. */
#include <stdlib.h>
#include <strings.h>

#include "base/error.h"
#include "config/config.h"
#include "http/library.h"
#include "stream/whole_text.h"

#define FORM_TYPE "application/x-www-form-urlencoded"

static struct br_error *read_template(struct br_config *config, const char *path,
                                      const char **out) {
    struct br_buf text = {0};
    struct br_error *err = br__whole_text_load(path, &text);
    if (!err && strlen(br__buf_text(&text)) < text.length)
        err = br_error_new(BR_USAGE, "it holds a NUL, so it is not UTF-8 text");
    if (!err)
        *out = br__config_copy(config, br__buf_text(&text));
    br__buf_release(&text);
    return err ? err : br__own_paths_add(&config->own, path, BR_OWN_SETTING);
}

/* `given` is the template itself, "@" and a path, or NULL. */
static struct br_error *load_template(struct br_config *config, const char *option,
                                      const char *given, const char **out) {
    if (given && *given == '@')
        return br_error_wrap(read_template(config, given + 1, out), "%s: cannot read '%s'", option,
                             given + 1);
    *out = br__config_copy(config, given);
    return NULL;
}

static bool has_attachment(const struct br_strings *form) {
    for (size_t i = 0; i < form->count; i++)
        if (strcmp(strchr(form->items[i], '='), "=@{}") == 0)
            return true;
    return false;
}

static const char *choose_media_type(struct br_config *config) {
    const struct br_reshape_settings *reshape = &config->reshape;
    if (reshape->boundary)
        return br__config_printf(config, "multipart/form-data; boundary=%s", reshape->boundary);
    if (reshape->form.count)
        return FORM_TYPE;
    if (reshape->makes_lines)
        return "application/x-ndjson";
    return reshape->has_fields ? "application/json" : NULL;
}

/* APIs have many names for JSON, so only a type that is known to be something else is refused. */
static bool contradicts(const struct br_config *config, const char *type) {
    static const char *const others[] = {FORM_TYPE, "multipart/", "/xml", "+xml", "/csv"};
    if (config->reshape.form.count)
        return config->reshape.boundary || !strcasestr(type, FORM_TYPE);
    for (size_t i = 0; i < BR_COUNT(others); i++)
        if (strcasestr(type, others[i]))
            return true;
    bool says_lines = strcasestr(type, "ndjson") || strcasestr(type, "jsonl");
    return says_lines && config->groups.is_batched && !config->reshape.makes_lines;
}

static struct br_error *check_given_type(const struct br_config *config) {
    static const char name[] = "Content-Type:";
    const char *ours = config->post.media_type;
    for (const struct curl_slist *line = config->web.headers.first; ours && line; line = line->next)
        if (strncasecmp(line->data, name, strlen(name)) == 0 && contradicts(config, line->data))
            return br_error_new(BR_USAGE,
                                "the Content-Type of -H contradicts the body, which is %.*s; its "
                                "shape comes from --body, --form and --batch-as",
                                (int)strcspn(ours, ";"), ours);
    return NULL;
}

struct br_error *br__config_load_body(struct br_config *config,
                                      const struct br_job_options *options) {
    struct br_reshape_settings *reshape = &config->reshape;
    *reshape = (struct br_reshape_settings){
        .form = br__config_copy_all(config, options->form),
        .makes_lines = options->batch_as && strcmp(options->batch_as, "lines") == 0,
        .has_fields = options->records,
        .is_batched = config->groups.is_batched,
        .has_other_fields = options->worker || options->step.run,
        .reader = &config->reader,
        .callbacks = &config->callbacks,
    };
    /* It is random, so that no content can hold it. */
    if (has_attachment(&options->form))
        reshape->boundary = br__config_printf(config, "batchrun-%08x%08x%08x%08x", arc4random(),
                                              arc4random(), arc4random(), arc4random());
    struct br_post_settings *post = &config->post;
    post->groups = &config->groups;
    post->each = br__config_copy(config, options->each);
    post->match = br__config_copy(config, options->match);
    post->picks = br__config_copy_all(config, options->picks);
    post->media_type = options->post ? choose_media_type(config) : NULL;
    struct br_error *err = load_template(config, "--body", options->body, &reshape->body);
    if (!err)
        err = load_template(config, "--batch-as", options->batch_as, &post->batch_as);
    return err ? err : check_given_type(config);
}
