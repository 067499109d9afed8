#include "item/schemas.h"

#include <limits.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "base/path.h"
#include "format/xml/xsd.h"
#include "schema/schema.h"
#include "stream/unpack.h"

struct br_schema_rule {
    char *glob;
    struct br_schema *schema; /* or else: */
    struct br_xsd *xsd;
};

static struct br_error *load_rule(struct br_schema_rule *rule, const char *text,
                                  const struct br_job_options *options) {
    const char *equals = access(text, F_OK) == 0 ? NULL : strchr(text, '=');
    if (equals && !(rule->glob = strndup(text, (size_t)(equals - text))))
        return br_error_no_memory();
    const char *path = equals ? equals + 1 : text;
    if (strcasecmp(br__path_extension(path), ".xsd") == 0)
        return br__xsd_load(path, &rule->xsd);
    const struct br_schema_options schema_options = {.maps = options->schema_maps.items,
                                                     .map_count = options->schema_maps.count,
                                                     .no_format_check = options->no_format_check};
    return br__schema_load(path, &schema_options, &rule->schema);
}

struct br_error *br__schemas_load(struct br_schemas *schemas,
                                  const struct br_job_options *options) {
    if (!options->schemas.count)
        return NULL;
    if (!(schemas->rules = calloc(options->schemas.count, sizeof *schemas->rules)))
        return br_error_no_memory();
    schemas->count = options->schemas.count;
    schemas->all_have_globs = true;
    struct br_error *err = NULL;
    for (size_t i = 0; !err && i < schemas->count; i++) {
        err = load_rule(&schemas->rules[i], options->schemas.items[i], options);
        schemas->all_have_globs = schemas->all_have_globs && schemas->rules[i].glob;
    }
    return err;
}

const char *br__schemas_glob(const struct br_schemas *schemas, size_t index) {
    return schemas->rules[index].glob;
}

static const char *file_of(const struct br_schema_rule *rule, size_t index) {
    return rule->xsd ? br__xsd_file(rule->xsd, index) : br__schema_file(rule->schema, index);
}

const char *br__schemas_file(const struct br_schemas *schemas, size_t index) {
    for (size_t i = 0; i < schemas->count; i++)
        for (size_t file = 0; file_of(&schemas->rules[i], file); file++)
            if (!index--)
                return file_of(&schemas->rules[i], file);
    return NULL;
}

static bool matches(const char *glob, const char *relative) {
    if (!glob || br__path_matches(glob, relative, false))
        return true;
    char unpacked[PATH_MAX];
    size_t length = strlen(relative);
    if (!br__packing_of(relative, &length) || length >= sizeof unpacked)
        return false;
    *(char *)mempcpy(unpacked, relative, length) = '\0';
    return br__path_matches(glob, unpacked, false);
}

const struct br_visitor *br__schemas_choose(const struct br_schemas *schemas, const char *relative,
                                            const struct br_format *format) {
    for (size_t i = 0; i < schemas->count; i++) {
        const struct br_schema_rule *rule = &schemas->rules[i];
        bool fits = !format || (rule->xsd ? format->read == br__xml_read : format->has_values);
        if (fits && matches(rule->glob, relative))
            return rule->xsd ? br__xsd_visitor(rule->xsd) : br__schema_visitor(rule->schema);
    }
    return NULL;
}

void br__schemas_release(struct br_schemas *schemas) {
    for (size_t i = 0; i < schemas->count; i++) {
        free(schemas->rules[i].glob);
        br__schema_free(schemas->rules[i].schema);
        br__xsd_free(schemas->rules[i].xsd);
    }
    free(schemas->rules);
}
