#include <batchrun/settings_file.h>

#include <inttypes.h>
#include <stdlib.h>

#include "format/document.h"
#include "format/format.h"

struct settings_file {
    const char *path;
    struct br_document document;
    br_setting_fn *take;
    void *user;
};

static struct br_error *name_line(const char *path, uint64_t line, struct br_error *err) {
    return br_error_wrap(err, "%s:%" PRIu64, path, line);
}

static enum br_setting_type type_of(const struct br_value *value, bool is_in_list) {
    if (value->type == BR_STRING)
        return BR_SETTING_TEXT;
    if (value->type == BR_NUMBER)
        return BR_SETTING_NUMBER;
    if (value->type == BR_BOOLEAN)
        return BR_SETTING_BOOLEAN;
    return value->type == BR_ARRAY && !is_in_list ? BR_SETTING_EMPTY_LIST : BR_SETTING_NESTED;
}

static char *text_of(const struct br_value *value) {
    if (br__value_has_text(value))
        return strndup(value->text, value->length);
    if (value->type == BR_BOOLEAN)
        return strdup(value->flags & BR_TRUE ? "true" : "false");
    return strdup("");
}

static bool holds_nul(const struct br_value *value) {
    return value->type == BR_STRING && memchr(value->text, '\0', value->length);
}

static struct br_error *hand_over(const struct settings_file *file, const struct br_value *key,
                                  const struct br_value *value) {
    bool is_in_list = value != key + 1;
    char *name = text_of(key), *text = text_of(value);
    struct br_error *err;
    if (!name || !text)
        err = br_error_no_memory();
    else if (holds_nul(key) || holds_nul(value))
        err = br_error_new(BR_SYNTAX, "a setting cannot hold a NUL character");
    else
        err = file->take(&(struct br_setting){name, type_of(value, is_in_list), text, is_in_list},
                         file->user);
    free(name);
    free(text);
    return err ? name_line(file->path, br__document_position(&file->document, value).line, err)
               : NULL;
}

static struct br_error *hand_over_all(const struct settings_file *file,
                                      const struct br_value *key) {
    const struct br_value *value = key + 1;
    if (value->type != BR_ARRAY || !value->length)
        return hand_over(file, key, value);
    BR_EACH_ELEMENT (element, value) {
        struct br_error *err = hand_over(file, key, element);
        if (err)
            return err;
    }
    return NULL;
}

struct br_error *br_settings_file_read(const char *path, br_setting_fn *take, void *user) {
    struct settings_file file = {.path = path, .take = take, .user = user};
    struct br_error *err = br__document_load_as(&file.document, path, br__format_named("toml"));
    if (err && err->line) {
        err = name_line(path, err->line, err);
    } else if (err) {
        err = br_error_wrap(err, "cannot read '%s'", path);
    } else {
        BR_EACH_KEY (key, file.document.root)
            if ((err = hand_over_all(&file, key)))
                break;
    }
    br__document_release(&file.document);
    return err;
}
