#include "config/schemas.h"

#include <stdlib.h>
#include <strings.h>

#include "base/path.h"
#include "format/xml/xsd.h"
#include "schema/schema.h"

struct br_loaded_schema {
    struct br_schema *schema; /* or else: */
    struct br_xsd *xsd;
};

static struct br_error *load_one(struct br_loaded_schema *loaded, const char *path,
                                 const struct br_job_options *options) {
    const struct br_uri_maps maps = {options->schema_maps.items, options->schema_maps.count};
    if (strcasecmp(br__path_extension(path), ".xsd") == 0)
        return br__xsd_load(path, maps, &loaded->xsd);
    const struct br_schema_options schema_options = {.maps = maps.items,
                                                     .map_count = maps.count,
                                                     .no_format_check = options->no_format_check,
                                                     .must_assert = true,
                                                     .on_notice = options->on_notice,
                                                     .user = options->user};
    return br__schema_load(path, &schema_options, &loaded->schema);
}

struct br_error *br__schemas_load(struct br_schemas *schemas,
                                  const struct br_job_options *options) {
    struct br_error *err = br__rules_load(&schemas->rules, &options->schemas, BR_RULE_FILE_VALUE);
    size_t count = schemas->rules.count;
    if (!err && count && !(schemas->loaded = calloc(count, sizeof *schemas->loaded)))
        return br_error_no_memory();
    for (size_t i = 0; !err && i < count; i++)
        err = load_one(&schemas->loaded[i], schemas->rules.all[i].value, options);
    return err;
}

static const char *file_of(const struct br_loaded_schema *loaded, size_t index) {
    return loaded->xsd ? br__xsd_file(loaded->xsd, index) : br__schema_file(loaded->schema, index);
}

const char *br__schemas_file(const struct br_schemas *schemas, size_t index) {
    for (size_t i = 0; i < schemas->rules.count; i++)
        for (size_t file = 0; file_of(&schemas->loaded[i], file); file++, index--)
            if (index == 0)
                return file_of(&schemas->loaded[i], file);
    return NULL;
}

const struct br_visitor *br__schemas_choose(const struct br_schemas *schemas,
                                            struct br_glob_path path,
                                            const struct br_format *format) {
    for (size_t i = 0; i < schemas->rules.count; i++) {
        const struct br_loaded_schema *loaded = &schemas->loaded[i];
        bool fits = loaded->xsd ? format->takes_xsd : format->has_values;
        if (fits && br__rule_applies(&schemas->rules.all[i], path))
            return loaded->xsd ? br__xsd_visitor(loaded->xsd) : br__schema_visitor(loaded->schema);
    }
    return NULL;
}

void br__schemas_release(struct br_schemas *schemas) {
    for (size_t i = 0; schemas->loaded && i < schemas->rules.count; i++) {
        br__schema_free(schemas->loaded[i].schema);
        br__xsd_free(schemas->loaded[i].xsd);
    }
    free(schemas->loaded);
    br__rules_release(&schemas->rules);
}
