#include "format/key_list.h"

#include <stdlib.h>
#include <string.h>

/* Blocks start with one entry, since many files hold one record. */
enum { GROWTH = 4, LARGEST_BLOCK = 4096 };

static struct br_key_block *add_block(struct br_key_block **list, uint64_t line) {
    uint32_t capacity = *list ? BR_MIN((*list)->capacity * GROWTH, LARGEST_BLOCK) : 1;
    struct br_key_block *block = malloc(sizeof *block + capacity * sizeof *block->entries);
    if (!block)
        return NULL;
    *block = (struct br_key_block){.earlier = *list, .line = line, .capacity = capacity};
    return *list = block;
}

bool br__key_list_add(struct br_key_block **list, struct br_key_hash hash, struct br_position at) {
    struct br_key_block *block = *list;
    bool fits = block && block->count < block->capacity && at.line - block->line <= UINT32_MAX;
    if (!fits && !(block = add_block(list, at.line)))
        return false;
    block->entries[block->count++] = (struct br_key_entry){hash, (uint32_t)(at.line - block->line),
                                                           (uint32_t)BR_MIN(at.column, UINT32_MAX)};
    return true;
}

/* Gives back the room that the last block has not used. */
static struct br_key_block *trim(struct br_key_block *list) {
    if (!list || list->count == list->capacity)
        return list;
    struct br_key_block *trimmed =
        realloc(list, sizeof *list + list->count * sizeof *list->entries);
    if (!trimmed)
        return list;
    trimmed->capacity = trimmed->count;
    return trimmed;
}

void br__key_list_join(struct br_key_block **list, struct br_key_block *later, uint64_t lines) {
    later = trim(later);
    struct br_key_block **start = &later;
    for (; *start; start = &(*start)->earlier)
        (*start)->line += lines;
    *start = *list;
    *list = later;
}

bool br__key_list_locate(struct br_key_block *list, const char *member, const char *sheet) {
    for (struct br_key_block *block = list; block; block = block->earlier) {
        if (member && !block->member && !(block->member = strdup(member)))
            return false;
        if (sheet && !block->sheet && !(block->sheet = strdup(sheet)))
            return false;
    }
    return true;
}

void br__key_list_free(struct br_key_block *list) {
    while (list) {
        struct br_key_block *earlier = list->earlier;
        free(list->member);
        free(list->sheet);
        free(list);
        list = earlier;
    }
}
