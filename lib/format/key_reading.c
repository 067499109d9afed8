#include "format/key_reading.h"

struct key_reader {
    struct br_visitor visitor;
    const struct br_visitor *schema;
    const struct br_format *format;
    const struct br_key_fields *fields;
};

static void note_key(const struct key_reader *self, struct br_reading *reading,
                     const struct br_value *record, struct br_position at) {
    struct br_key_hash hash;
    if (br__key_take_wide(self->fields, record, reading, &hash) &&
        !br__key_list_add(&reading->findings.keys, hash, at))
        br__findings_add(&reading->findings, br_error_no_memory());
}

/* Each position is counted from the one before, so that the text is passed only once. */
static void note_elements(const struct key_reader *self, struct br_reading *reading,
                          const struct br_value *array) {
    struct br_position at = reading->position;
    size_t offset = 0;
    BR_EACH_ELEMENT (element, array) {
        at = br__position_after(at, reading->origin + offset, element->offset - offset);
        offset = element->offset;
        note_key(self, reading, element, at);
    }
}

static void visit_record(const struct br_visitor *visitor, struct br_reading *reading,
                         const struct br_value *root) {
    const struct key_reader *self = BR_CONTAINER(visitor, struct key_reader, visitor);
    /* An empty YAML document is no record. */
    if (root->type != BR_NULL || self->format != &br__yaml_format) {
        struct br_position at = reading->position;
        if (root->offset)
            at = br__position_after(at, reading->origin, root->offset);
        note_key(self, reading, root, at);
    }
}

static void visit_with_schema(const struct br_visitor *visitor, struct br_reading *reading,
                              const struct br_value *root) {
    const struct key_reader *self = BR_CONTAINER(visitor, struct key_reader, visitor);
    self->schema->visit(self->schema, reading, root);
    if (root->type == BR_ARRAY && self->format->layout == BR_LAYOUT_JSON_ARRAY)
        note_elements(self, reading, root);
    else
        visit_record(visitor, reading, root);
}

void br__format_read_keys(const struct br_format *format, struct br_reading *reading,
                          const struct br_key_fields *fields) {
    struct br_findings *findings = &reading->findings;
    if (!format->has_values) {
        br__findings_add(findings,
                         br_error_new(BR_UNSUPPORTED,
                                      "it would be read as %s, which has no fields for --key; see "
                                      "--format and --exclude",
                                      format->name));
        return;
    }
    struct key_reader self = {
        {.visit = visit_record, .only_fields = fields}, reading->visitor, format, fields};
    if (self.schema) {
        self.visitor = *self.schema;
        self.visitor.visit = visit_with_schema;
    }
    reading->visitor = &self.visitor;
    br__format_read(format, reading);
    reading->visitor = self.schema;
    if (*findings->table.sheet && !br__key_list_locate(findings->keys, NULL, findings->table.sheet))
        br__findings_add(findings, br_error_no_memory());
}
