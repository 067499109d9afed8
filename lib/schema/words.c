#include "schema/words.h"

#include <stdio.h>

#include "base/text.h"

static const struct {
    const char *name, *with_article;
} type_words[] = {
    [BR_NULL] = {"null", "null"},         [BR_BOOLEAN] = {"boolean", "a boolean"},
    [BR_NUMBER] = {"number", "a number"}, [BR_STRING] = {"string", "a string"},
    [BR_ARRAY] = {"array", "an array"},   [BR_OBJECT] = {"object", "an object"},
};

const char *br__words_type_name(unsigned type) {
    return type_words[type].name;
}

static void append(struct br_words *words, const char *text) {
    size_t used = strlen(words->text);
    snprintf(words->text + used, sizeof words->text - used, "%s", text);
}

struct br_words br__words_string(const char *text, size_t length) {
    struct br_words words;
    snprintf(words.text, sizeof words.text, "\"%s\"", br__text_excerpt(text, length).text);
    return words;
}

struct br_words br__words_value(const struct br_value *value) {
    if (value->type == BR_STRING)
        return br__words_string(value->text, value->length);
    struct br_words words = {0};
    if (value->type == BR_NUMBER)
        append(&words, br__text_excerpt(value->text, value->length).text);
    else if (value->type == BR_BOOLEAN)
        append(&words, value->flags & BR_TRUE ? "true" : "false");
    else if (value->type != BR_NULL && !value->length)
        append(&words, value->type == BR_ARRAY ? "[]" : "{}");
    else
        append(&words, type_words[value->type].with_article);
    return words;
}

struct br_words br__words_types(unsigned types, bool integer) {
    static const enum br_type order[] = {BR_STRING, BR_NUMBER, BR_BOOLEAN,
                                         BR_ARRAY,  BR_OBJECT, BR_NULL};
    struct br_words words = {0};
    for (size_t i = 0; i < BR_COUNT(order); i++) {
        unsigned bit = 1U << order[i];
        if (!(types & bit))
            continue;
        types &= ~bit;
        if (*words.text)
            append(&words, types ? ", " : " or ");
        append(&words,
               order[i] == BR_NUMBER && integer ? "an integer" : type_words[order[i]].with_article);
    }
    return words;
}
