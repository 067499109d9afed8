/* Comparing and trimming the text of cells. */
#include <locale.h>
#include <wctype.h>

#include "base/utf8.h"
#include "format/table/table.h"

/* Letter case outside ASCII, whatever locale the program runs in. */
static locale_t unicode;

static void load_unicode(void) {
    unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* Takes the first character off `text`, and gives its upper case. */
BR_ALWAYS_INLINE uint32_t take_folded(struct br_cell *text) {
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
    text->length -= (uint32_t)BR_MAX(size, 1);
    return c;
}

static bool equal_but_for_case(struct br_cell a, struct br_cell b) {
    while (a.length && b.length)
        if (take_folded(&a) != take_folded(&b))
            return false;
    return a.length == b.length;
}

static struct br_cell cell_of(const char *text) {
    return (struct br_cell){.text = text, .length = (uint32_t)strlen(text)};
}

bool br__cell_is_word(struct br_cell cell, const char *word) {
    return equal_but_for_case(cell, cell_of(word));
}

/* The length of the blank character at `text`, or 0. */
static uint32_t blank_length(const char *text, size_t available) {
    if (available && (*text == ' ' || *text == '\t'))
        return 1;
    return available > 1 && text[0] == '\xc2' && text[1] == '\xa0' ? 2 : 0;
}

struct br_cell br__cell_trim(struct br_cell cell) {
    for (uint32_t size; (size = blank_length(cell.text, cell.length)); cell.length -= size)
        cell.text += size;
    for (;;) {
        const char *end = cell.text + cell.length;
        if (cell.length >= 1 && blank_length(end - 1, 1))
            cell.length -= 1;
        else if (cell.length >= 2 && blank_length(end - 2, 2) == 2)
            cell.length -= 2;
        else
            return cell;
    }
}

const struct br_column *br__column_find_exact(const struct br_visitor *schema,
                                              struct br_cell name) {
    const struct br_value text = {.text = name.text, .length = name.length};
    for (size_t i = 0; i < schema->column_count; i++)
        if (br__value_is_text(&text, schema->columns[i].name))
            return &schema->columns[i];
    return NULL;
}

const struct br_column *br__column_find(const struct br_visitor *schema, struct br_cell name) {
    name = br__cell_trim(name);
    for (size_t i = 0; name.length && i < schema->column_count; i++) {
        const char *known = schema->columns[i].name;
        if (equal_but_for_case(name, br__cell_trim(cell_of(known))))
            return &schema->columns[i];
    }
    return NULL;
}
