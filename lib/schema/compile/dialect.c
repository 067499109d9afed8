/* Which draft and which vocabularies `$schema` asks for. */
#include "base/ascii.h"
#include "schema/compile/compile.h"
#include "schema/strings/uri.h"

enum {
    USUAL = BR_CORE | BR_APPLICATOR | BR_UNEVALUATED | BR_VALIDATION | BR_FORMAT | BR_ANNOTATION,
    MOST_METASCHEMAS = 16,
};

static const struct {
    const char *name, *address;
} drafts[] = {
    [BR_DRAFT_4] = {"4", "draft-04/schema"},
    [BR_DRAFT_6] = {"6", "draft-06/schema"},
    [BR_DRAFT_7] = {"7", "draft-07/schema"},
    [BR_DRAFT_2019] = {"2019-09", "draft/2019-09/schema"},
    [BR_DRAFT_2020] = {"2020-12", "draft/2020-12/schema"},
};

static const struct {
    const char *address;
    unsigned vocabularies;
} vocabularies[] = {
    {"draft/2019-09/vocab/core", BR_CORE},
    {"draft/2019-09/vocab/applicator", BR_APPLICATOR | BR_UNEVALUATED},
    {"draft/2019-09/vocab/validation", BR_VALIDATION},
    {"draft/2019-09/vocab/format", BR_FORMAT},
    {"draft/2019-09/vocab/content", BR_ANNOTATION},
    {"draft/2019-09/vocab/meta-data", BR_ANNOTATION},
    {"draft/2020-12/vocab/core", BR_CORE},
    {"draft/2020-12/vocab/applicator", BR_APPLICATOR},
    {"draft/2020-12/vocab/unevaluated", BR_UNEVALUATED},
    {"draft/2020-12/vocab/validation", BR_VALIDATION},
    {"draft/2020-12/vocab/format-annotation", BR_FORMAT},
    {"draft/2020-12/vocab/format-assertion", BR_FORMAT | BR_KNOWN_FORMATS_ONLY},
    {"draft/2020-12/vocab/content", BR_ANNOTATION},
    {"draft/2020-12/vocab/meta-data", BR_ANNOTATION},
};

const char *br__dialect_draft_name(enum br_draft_version draft) {
    return drafts[draft].name;
}

bool br__dialect_choose_default(struct br_compiler *compiler) {
    const char *name = compiler->options->default_draft;
    for (enum br_draft_version draft = 0; draft < BR_COUNT(drafts); draft++) {
        compiler->default_dialect = (struct br_dialect){draft, USUAL};
        if (name && strcmp(name, drafts[draft].name) == 0)
            return true;
    }
    return !name || br__compiler_take(compiler, br_error_new(BR_USAGE, "no draft '%s'", name));
}

/* People write either scheme, with or without the empty fragment. */
static bool is_official(const struct br_value *uri, const char *address) {
    const char *at = uri->text, *end = at + uri->length;
    end -= uri->length && end[-1] == '#';
    return (br__ascii_take(&at, end, "http:") || br__ascii_take(&at, end, "https:")) &&
           br__ascii_take(&at, end, "//json-schema.org/") && br__ascii_equals(at, end, address);
}

static bool find_official(const struct br_value *uri, struct br_dialect *dialect) {
    for (enum br_draft_version draft = 0; draft < BR_COUNT(drafts); draft++) {
        if (is_official(uri, drafts[draft].address) ||
            (draft == BR_DRAFT_2020 && is_official(uri, "schema"))) {
            *dialect = (struct br_dialect){draft, USUAL};
            return true;
        }
    }
    return false;
}

static bool read_vocabularies(struct br_compiler *compiler, const struct br_schema_file *file,
                              struct br_dialect *dialect) {
    const struct br_value *listed = br__value_member(file->document.root, "$vocabulary");
    if (!listed || listed->type != BR_OBJECT || dialect->draft < BR_DRAFT_2019)
        return true;
    dialect->vocabularies = BR_CORE;
    BR_EACH_KEY (uri, listed) {
        size_t i = 0;
        while (i < BR_COUNT(vocabularies) && !is_official(uri, vocabularies[i].address))
            i++;
        if (i < BR_COUNT(vocabularies))
            dialect->vocabularies |= vocabularies[i].vocabularies;
        else if (uri[1].type != BR_BOOLEAN || uri[1].flags & BR_TRUE)
            return br__compiler_blame(compiler, file, uri,
                                      br_error_new(BR_UNSUPPORTED,
                                                   "the required vocabulary %s is not supported",
                                                   br__words_value(uri).text));
    }
    return true;
}

static struct br_schema_file *read_metaschema(struct br_compiler *compiler,
                                              const struct br_schema_file *file,
                                              const struct br_value *name) {
    br__uri_add_resolved(&compiler->text, file->uri, name->text, name->text + name->length);
    const char *uri = br__compiler_keep_text(compiler);
    const char *path = uri ? br__files_locate(compiler, uri) : NULL;
    if (path)
        return br__files_read(compiler, path);
    br__compiler_blame(compiler, file, name,
                       br_error_new(BR_UNSUPPORTED,
                                    "\"$schema\" %s is not draft 4, 6, 7, 2019-09 or 2020-12; for "
                                    "a metaschema of your own, name its file with --schema-map",
                                    br__words_value(name).text));
    return NULL;
}

static bool read_dialect(struct br_compiler *compiler, const struct br_schema_file *file,
                         const struct br_value *source, struct br_dialect *dialect, unsigned hops) {
    const struct br_value *name = br__value_member(source, "$schema");
    if (!name || name->type != BR_STRING || find_official(name, dialect))
        return true;
    if (hops == MOST_METASCHEMAS)
        return br__compiler_blame(
            compiler, file, name,
            br_error_new(BR_UNSUPPORTED, "\"$schema\" never leads to a known draft"));
    const struct br_schema_file *meta = read_metaschema(compiler, file, name);
    return meta && read_dialect(compiler, meta, meta->document.root, dialect, hops + 1) &&
           (hops || read_vocabularies(compiler, meta, dialect));
}

bool br__dialect_read(struct br_compiler *compiler, const struct br_schema_file *file,
                      const struct br_value *source, struct br_dialect *dialect) {
    return read_dialect(compiler, file, source, dialect, 0);
}
