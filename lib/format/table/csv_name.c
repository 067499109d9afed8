#include "format/table/csv_name.h"

#include <locale.h>
#include <wctype.h>

#include "base/utf8.h"

/* Letter case outside ASCII, whatever locale the program runs in. */
static locale_t unicode;

static void load_unicode(void) {
    unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* Takes the first character off `text`, and gives its upper case. */
static uint32_t take_folded(struct br_csv_cell *text) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    uint32_t c = (unsigned char)*text->text;
    size_t size = c < 0x80 ? 0 : br__utf8_sequence(text->text, text->length);
    if (size) {
        pthread_once(&once, load_unicode);
        c = br__utf8_decode(text->text, size);
        c = unicode ? towupper_l(c, unicode) : c;
    } else if (c >= 'a' && c <= 'z') {
        c -= 'a' - 'A';
    }
    text->text += BR_MAX(size, 1);
    text->length -= BR_MAX(size, 1);
    return c;
}

static bool equal_but_for_case(struct br_csv_cell a, struct br_csv_cell b) {
    while (a.length && b.length)
        if (take_folded(&a) != take_folded(&b))
            return false;
    return a.length == b.length;
}

const struct br_column *br__csv_name_find_exact(const struct br_visitor *schema,
                                                struct br_csv_cell name) {
    const struct br_value text = {.text = name.text, .length = (uint32_t)name.length};
    for (size_t i = 0; i < schema->column_count; i++)
        if (br__value_is_text(&text, schema->columns[i].name))
            return &schema->columns[i];
    return NULL;
}

const struct br_column *br__csv_name_find(const struct br_visitor *schema,
                                          struct br_csv_cell name) {
    name = br__csv_cell_trim(name);
    for (size_t i = 0; name.length && i < schema->column_count; i++) {
        const char *known = schema->columns[i].name;
        if (equal_but_for_case(name, br__csv_cell_trim((struct br_csv_cell){known, strlen(known)})))
            return &schema->columns[i];
    }
    return NULL;
}
