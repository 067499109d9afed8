/*
 * The keys stay in the blocks that the readers filled, and are numbered from 1 in input order. A
 * table with linear probing holds only those numbers. The bits of a slot that its number does not
 * need hold more of the hash, so a block is seldom looked at unless the key is really there.
 */
#include "format/key_set.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "format/address.h"

enum { FIRST_CAPACITY = 1024, PREFETCH_DISTANCE = 16 };

struct part {
    struct br_key_block *block;
    const char *file;
    uint32_t first_number;
};

struct record {
    const struct part *part;
    const struct br_key_entry *entry;
};

static struct part *parts_of(const struct br_key_set *set) {
    return (void *)set->parts.data;
}

static size_t count_parts(const struct br_key_set *set) {
    return set->parts.length / sizeof(struct part);
}

static struct record find_record(const struct br_key_set *set, uint32_t number) {
    const struct part *part = parts_of(set);
    for (size_t count = count_parts(set); count > 1; count -= count / 2)
        if (part[count / 2].first_number <= number)
            part += count / 2;
    return (struct record){part, &part->block->entries[number - part->first_number]};
}

/* Gives the record that had the key before. If there is none, the result has no entry. */
static struct record insert(struct br_key_set *set, const struct br_key_hash *hash,
                            uint32_t number) {
    uint32_t mask = (uint32_t)(set->capacity - 1), tag = hash->words[1] & ~mask;
    uint32_t at = hash->words[0] & mask;
    for (; set->slots[at]; at = (at + 1) & mask) {
        if ((set->slots[at] & ~mask) != tag)
            continue;
        struct record first = find_record(set, set->slots[at] & mask);
        if (memcmp(&first.entry->hash, hash, sizeof *hash) == 0)
            return first;
    }
    set->slots[at] = tag | number;
    return (struct record){0};
}

static uint64_t line_of(struct record record) {
    return record.part->block->line + record.entry->lines_down;
}

static struct br_error *describe_duplicate(struct record record, struct record first) {
    const struct br_key_block *block = record.part->block, *first_block = first.part->block;
    const char *unit = first_block->sheet ? "row" : "line";
    const char *member = first_block->member ? first_block->member : "";
    struct br_error *problem =
        br_error_new(BR_DUPLICATE, "has the same key as %s %" PRIu64 " of %s%s%s", unit,
                     line_of(first), first.part->file, *member ? "/" : "", member);
    if (block->sheet)
        problem = br__error_in_sheet(problem, block->sheet, line_of(record), 1);
    else
        problem = br__error_at(problem, line_of(record), record.entry->column);
    return block->member ? br__error_in_member(problem, block->member) : problem;
}

/* `findings` is NULL for a part whose duplicates have been told already. */
static void insert_part(struct br_key_set *set, const struct part *part,
                        struct br_findings *findings) {
    const struct br_key_entry *entries = part->block->entries;
    for (uint32_t i = 0, count = part->block->count; i < count; i++) {
        if (i + PREFETCH_DISTANCE < count)
            __builtin_prefetch(
                &set->slots[entries[i + PREFETCH_DISTANCE].hash.words[0] & (set->capacity - 1)]);
        struct record first = insert(set, &entries[i].hash, part->first_number + i);
        if (!first.entry || !findings)
            continue;
        if (br__findings_full(findings))
            findings->problem_count++;
        else
            br__findings_add(findings,
                             describe_duplicate((struct record){part, &entries[i]}, first));
    }
}

/* Takes `keys`, and lists and numbers its blocks after the others. */
static bool add_parts(struct br_key_set *set, struct br_key_block *keys, const char *file) {
    size_t start = count_parts(set), end = start;
    for (const struct br_key_block *block = keys; block; block = block->earlier)
        end++;
    const char *name = br__arena_copy(&set->names, file, strlen(file));
    if (!name || !br__buf_extend(&set->parts, end * sizeof(struct part))) {
        br__key_list_free(keys);
        return false;
    }
    struct part *parts = parts_of(set);
    for (size_t i = end; keys; keys = keys->earlier)
        parts[--i] = (struct part){.block = keys, .file = name};
    for (size_t i = start; i < end; i++) {
        parts[i].block->earlier = NULL;
        parts[i].first_number = (uint32_t)set->count + 1;
        set->count += parts[i].block->count;
    }
    return true;
}

static bool has_room(size_t capacity, size_t count) {
    return count <= capacity / 4 * 3;
}

/* The blocks have all that the old table had, so it can go before the new one is made. */
static bool grow(struct br_key_set *set, size_t known_parts, size_t count) {
    if (count > INT32_MAX / 2)
        return false;
    size_t capacity = FIRST_CAPACITY;
    while (!has_room(capacity, count))
        capacity *= 2;
    free(set->slots);
    set->slots = calloc(capacity, sizeof *set->slots);
    set->capacity = set->slots ? capacity : 0;
    if (!set->slots)
        return false;
    for (size_t i = 0; i < known_parts; i++)
        insert_part(set, &parts_of(set)[i], NULL);
    return true;
}

bool br__key_set_add(struct br_key_set *set, struct br_key_block *keys, const char *file,
                     struct br_findings *findings) {
    size_t known_parts = count_parts(set);
    if (!add_parts(set, keys, file))
        return false;
    if (!has_room(set->capacity, set->count) && !grow(set, known_parts, set->count))
        return false;
    for (size_t i = known_parts; i < count_parts(set); i++)
        insert_part(set, &parts_of(set)[i], findings);
    return true;
}

/* Puts it in the last part, if that is of this file and has room. Its number stands for its line.
 */
static bool append_record(struct br_key_set *set, struct br_key_hash hash, const char *file,
                          uint64_t number) {
    const struct part *last = count_parts(set) ? &parts_of(set)[count_parts(set) - 1] : NULL;
    bool is_same_file = last && number >= last->block->line && strcmp(last->file, file) == 0;
    struct br_key_block *list = is_same_file ? last->block : NULL;
    if (!br__key_list_add(&list, hash, (struct br_position){.line = number}))
        return false;
    if (is_same_file && list == last->block) {
        set->count++;
        return true;
    }
    list->earlier = NULL;
    return add_parts(set, list, file);
}

struct br_error *br__key_set_add_record(struct br_key_set *set, uint64_t key, const char *file,
                                        uint64_t number) {
    const struct br_key_hash hash = {{(uint32_t)key, (uint32_t)(key >> 32)}};
    if ((!has_room(set->capacity, set->count + 1) &&
         !grow(set, count_parts(set), set->count + 1)) ||
        !append_record(set, hash, file, number))
        return br_error_no_memory();
    struct record first = insert(set, &hash, (uint32_t)set->count);
    if (!first.entry)
        return NULL;
    return br_error_new(BR_DUPLICATE, "has the same key as %s#%" PRIu64, first.part->file,
                        line_of(first));
}

void br__key_set_release(struct br_key_set *set) {
    for (size_t i = 0; i < count_parts(set); i++)
        br__key_list_free(parts_of(set)[i].block);
    br__buf_release(&set->parts);
    br__arena_release(&set->names);
    free(set->slots);
    *set = (struct br_key_set){0};
}
