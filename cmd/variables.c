#include "variables.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "text.h"

struct filling {
    struct settings *settings;
    enum variable_place place;
    const char *done; /* the text so far; NULL once memory has run out */
    const char *rest; /* of the job file's value */
};

static void add(struct filling *filling, const char *text, size_t length) {
    if (filling->done)
        filling->done = keep_text(filling->settings, "%s%.*s", filling->done, (int)length, text);
}

static struct br_error *add_secret(struct filling *filling, const char *name, const char *value) {
    struct br_secrets *secrets = &filling->settings->job.secrets;
    const char *stand_in = keep_text(filling->settings, "***%s***", name);
    struct br_secret *items =
        stand_in ? reallocarray((void *)secrets->items, secrets->count + 1, sizeof *items) : NULL;
    if (!items)
        return br_error_no_memory();
    items[secrets->count++] = (struct br_secret){.stand_in = stand_in, .value = value};
    secrets->items = items;
    add(filling, stand_in, strlen(stand_in));
    return NULL;
}

/* Where the host and port of `url` end. */
static const char *end_of_origin(const char *url) {
    const char *slashes = strstr(url, "://");
    const char *authority = slashes ? slashes + strlen("://") : url;
    return authority + strcspn(authority, "/?#");
}

static bool is_in_origin(const struct filling *filling) {
    if (filling->place != IN_ADDRESS || *end_of_origin(filling->done))
        return false;
    bool is_in_login = filling->rest[strcspn(filling->rest, "@/?#")] == '@';
    return !is_in_login;
}

/*
 * The origin is shown, and only what follows it is a secret. A dry run or an error must say which
 * server is meant, and name lookups and TLS send a host in the clear anyway.
 */
static struct br_error *add_value(struct filling *filling, const char *name, const char *value) {
    size_t shown = 0;
    if (filling->place == IN_PATH) {
        shown = strlen(value);
    } else if (is_in_origin(filling)) {
        const char *end = end_of_origin(value);
        shown = (size_t)(end - value) + (*end != '\0');
    }
    add(filling, value, shown);
    return value[shown] ? add_secret(filling, name, value + shown) : NULL;
}

static struct br_error *check_value(const char *name, const char *value) {
    if (!*value)
        return br_error_new(BR_USAGE, "the variable %s is empty", name);
    for (; *value; value++)
        if (iscntrl((unsigned char)*value))
            return br_error_new(BR_USAGE, "the variable %s holds a line break or control character",
                                name);
    return NULL;
}

static struct br_error *take_variable(struct filling *filling) {
    const char *start = filling->rest + strlen("${"), *end = start;
    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    if (end == start || *end != '}')
        return br_error_new(BR_USAGE, "expected a variable such as ${TOKEN}; write $${ for ${");
    filling->rest = end + 1;
    const char *name = keep_text(filling->settings, "%.*s", (int)(end - start), start);
    if (!name || !filling->done)
        return br_error_no_memory();
    const char *value = getenv(name);
    if (!value)
        return br_error_new(BR_USAGE, "the variable %s is not set", name);
    struct br_error *err = check_value(name, value);
    return err ? err : add_value(filling, name, value);
}

static struct br_error *fill_all(struct filling *filling) {
    for (const char *dollar; (dollar = strstr(filling->rest, "${"));) {
        bool is_escaped = dollar > filling->rest && dollar[-1] == '$';
        add(filling, filling->rest, (size_t)(dollar - filling->rest));
        filling->rest = is_escaped ? dollar + 1 : dollar;
        struct br_error *err = is_escaped ? NULL : take_variable(filling);
        if (err)
            return err;
    }
    add(filling, filling->rest, strlen(filling->rest));
    return filling->done ? NULL : br_error_no_memory();
}

struct br_error *fill_variables(struct settings *settings, const char **text,
                                enum variable_place place) {
    const struct br_secrets *secrets = &settings->job.secrets;
    size_t first = secrets->count;
    struct filling filling = {.settings = settings, .place = place, .done = "", .rest = *text};
    struct br_error *err = fill_all(&filling);
    if (err)
        return err;
    if (place == IN_HEADER && memchr(*text, '{', strcspn(*text, ":")))
        return br_error_new(BR_USAGE,
                            "a header must read 'Name: value', with its name spelled out");
    for (size_t i = first; i < secrets->count; i++)
        ((struct br_secret *)secrets->items)[i].within = filling.done;
    *text = filling.done;
    return NULL;
}
