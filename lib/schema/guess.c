#include "schema/guess.h"

#include "base/text.h"
#include "base/vector.h"

enum { SEARCHED_NODES = 256 };

/* A bit for each byte that occurs, the same one for both cases of a letter. */
static uint64_t letters_in(const char *text, size_t length) {
    uint64_t letters = 0;
    for (size_t i = 0; i < length; i++)
        letters |= UINT64_C(1) << ((text[i] & 31) | ((unsigned char)text[i] >> 1 & 32));
    return letters;
}

struct br_guess br__guess_at(const char *typed, size_t length) {
    return (struct br_guess){.typed = typed,
                             .typed_length = length,
                             .distance = SIZE_MAX,
                             .letters = letters_in(typed, length)};
}

/* An edit changes the length by one at most, and brings in or takes out one letter at most. */
static bool could_be_nearer(const struct br_guess *guess, const char *known, size_t length) {
    size_t longer = BR_MAX(length, guess->typed_length);
    size_t too_far = BR_MIN(guess->distance, longer / 3 + 1);
    if (longer - BR_MIN(length, guess->typed_length) >= too_far)
        return false;
    uint64_t letters = letters_in(known, length);
    return br__bits_count(letters & ~guess->letters) < too_far &&
           br__bits_count(guess->letters & ~letters) < too_far;
}

void br__guess_consider(struct br_guess *guess, const char *known, size_t length) {
    if (!could_be_nearer(guess, known, length) ||
        (length == guess->typed_length && (!length || memcmp(known, guess->typed, length) == 0)))
        return;
    size_t distance = br_text_typo_distance(guess->typed, guess->typed_length, known, length);
    if (distance < guess->distance) {
        guess->distance = distance;
        guess->nearest = known;
        guess->nearest_length = length;
    }
}

static bool consider_properties(struct br_node *node, enum br_bearing bearing, void *user) {
    struct br_guess *guess = user;
    if (bearing == BR_AS_A_TEST)
        return true;
    for (const struct br_name *name = node->object ? node->object->properties.first : NULL; name;
         name = name->next)
        if (name->value)
            br__guess_consider(guess, name->text, name->length);
    return ++guess->nodes_searched < SEARCHED_NODES &&
           br__node_each_in_place(node, consider_properties, guess);
}

void br__guess_property(struct br_guess *guess, const struct br_node *node) {
    struct br_node searched = *node;
    if (searched.object->additional) /* which knows nothing of subschemas */
        searched.in_place = NULL;
    consider_properties(&searched, BR_ALWAYS, guess);
}
