#include "source/post/filled_address.h"

#include "format/key.h"
#include "format/stable_hash.h"
#include "item/template.h"

uint64_t br__filled_address_fields(const char *template, const struct br_value *record) {
    struct br_subject subject = {.is_record = true, .in_url = true};
    uint64_t hash = 0;
    for (struct br_piece piece; br__template_next(&template, &subject, &piece);) {
        const struct br_value *value =
            piece.kind == BR_PIECE_FIELD ? br__field_find(record, piece.text, piece.length) : NULL;
        /* A field that is missing here may yet be made from the rest of the record. */
        if (piece.kind == BR_PIECE_FIELD || piece.kind == BR_PIECE_ITEM)
            hash = br__stable_hash_as_text(value ? value : record, hash);
    }
    return hash;
}

static uint64_t hash_names(const char *template, const struct br_item *item) {
    struct br_subject subject = {.item = item, .in_url = true};
    struct br_buf names = {0};
    for (struct br_piece piece; br__template_next(&template, &subject, &piece);) {
        bool is_of_values = item->kind == BR_ITEM_RECORD && piece.kind == BR_PIECE_ITEM;
        /* The step that sends it reports what cannot be filled in. */
        if (piece.kind != BR_PIECE_TEXT && piece.kind != BR_PIECE_FIELD && !is_of_values)
            br_error_free(br__template_add_value(&names, &piece, &subject, BR_IN_URL_QUERY));
        br__buf_add_char(&names, '&');
    }
    uint64_t hash = br__hash_text(0, br__buf_text(&names));
    br__buf_release(&names);
    br__subject_release(&subject);
    return hash;
}

/* Fields stay out of `loose`, so that one which is only spelled otherwise still shows as alike. */
void br__filled_address_add(struct br_identity *identity, const struct br_source_settings *settings,
                            uint64_t fields, const struct br_item *item) {
    uint64_t names = settings->address.has_names ? hash_names(settings->address.template, item) : 0;
    uint64_t address = fields + names;
    identity->text += address;
    identity->values += address;
    identity->loose += names;
    if (settings->address.is_overwritten)
        identity->address = BR_MAX((uint32_t)(address >> 32), 1);
}
