#include "step/names.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/path.h"
#include "base/text.h"
#include "base/utf8.h"

enum { LONGEST_STEM = 200, LONGEST_EXTENSION = 32 };

/* Hashes, never 0. Two names that share one cost no more than a needless suffix. */
struct br_name_claim {
    uint64_t name, url;
};

void br__names_add_segment(struct br_buf *out, const char *url) {
    const char *authority = strstr(url, "://") + 3, *end = authority + strcspn(authority, "?#");
    const char *slash = memrchr(authority, '/', (size_t)(end - authority));
    for (const char *at = slash ? slash + 1 : end; at < end; at++) {
        int high = *at == '%' ? br__text_hex_digit(at[1]) : -1;
        int low = high < 0 ? -1 : br__text_hex_digit(at[2]);
        br__buf_add_char(out, (char)(low < 0 ? *at : high << 4 | low));
        at += low < 0 ? 0 : 2;
    }
}

void br__names_add_path(struct br_buf *out, const struct br_plan *plan, const char *name) {
    br__buf_add_text(out, plan->options.save);
    br__path_add(out, name);
}

/* Replaces what a name cannot or should not hold. Returns whether it was usable as it was. */
static bool clean(struct br_buf *name) {
    bool usable = true;
    for (size_t i = 0, width; i < name->length; i += width) {
        unsigned char byte = (unsigned char)name->data[i];
        width = byte >= 0x80 ? br__utf8_sequence(name->data + i, name->length - i)
                             : byte >= ' ' && byte != 0x7f && byte != '/';
        if (!width) {
            name->data[i] = '_';
            usable = false;
            width = 1;
        }
    }
    const char *text = br__buf_text(name);
    return usable && name->length <= NAME_MAX && text[strspn(text, ".")] &&
           !br__fs_is_unique_name(text);
}

/* Where the extension starts, taking both parts of ".tar.xz" or ".csv.gz". */
static size_t stem_length(const char *name, size_t length) {
    size_t stem = (size_t)(br__path_extension(name) - name), unpacked = length;
    const char *dot = memrchr(name, '.', stem);
    if (dot && dot > name &&
        (br__packing_of(name, &unpacked) || strncmp(dot, ".tar.", strlen(".tar.")) == 0))
        stem = (size_t)(dot - name);
    return length - stem <= LONGEST_EXTENSION ? stem : length;
}

static void set_suffixed(struct br_buf *name, struct br_buf *segment, uint64_t hash) {
    /* Without leading dots, so that it is neither hidden nor taken for a temporary file. */
    const char *text = br__buf_text(segment);
    text += strspn(text, ".");
    size_t stem = stem_length(text, strlen(text));
    br__buf_clear(name);
    br__buf_add(name, text, br__utf8_clip(text, stem, LONGEST_STEM));
    br__buf_printf(name, "%s-%012" PRIx64 "%s", stem ? "" : "index", hash >> 16, text + stem);
}

static struct br_name_claim *find_claim(const struct br_names *names, uint64_t name) {
    for (size_t i = (size_t)(name >> 1);; i++) {
        struct br_name_claim *claim = &names->claims[i & (names->capacity - 1)];
        if (!claim->name || claim->name == name)
            return claim;
    }
}

static bool make_room(struct br_names *names) {
    if (4 * names->count < 3 * names->capacity)
        return true;
    struct br_names grown = {.count = names->count, .capacity = BR_MAX(2 * names->capacity, 64)};
    if (!(grown.claims = calloc(grown.capacity, sizeof *grown.claims)))
        return false;
    for (size_t i = 0; i < names->capacity; i++)
        if (names->claims[i].name)
            *find_claim(&grown, names->claims[i].name) = names->claims[i];
    free(names->claims);
    *names = grown;
    return true;
}

/* Such as the report or the checksum list, when they are in the same folder. */
static bool belongs_to_run(const struct br_plan *plan, const char *name) {
    struct br_buf path = {0};
    br__names_add_path(&path, plan, name);
    bool own = br__plan_role_of(plan, br__buf_text(&path), false) != BR_NOT_OWN;
    br__buf_release(&path);
    return own;
}

static bool take(struct br_names *names, const struct br_plan *plan, const char *name,
                 uint64_t url) {
    if (belongs_to_run(plan, name))
        return false;
    if (br__names_are_shared(plan))
        return true;
    uint64_t hash = XXH3_64bits(name, strlen(name)) | 1;
    struct br_name_claim *claim = find_claim(names, hash);
    if (!claim->name) {
        *claim = (struct br_name_claim){.name = hash, .url = url};
        names->count++;
    }
    return claim->url == url;
}

struct br_error *br__names_claim(struct br_names *names, const struct br_plan *plan,
                                 const char *url, struct br_buf *name) {
    size_t length = strcspn(url, "#");
    uint64_t hash = XXH3_64bits(url, length);
    struct br_buf segment = {0};
    br__names_add_segment(&segment, url);
    bool usable = clean(&segment), fits = !segment.failed && make_room(names);
    br__buf_clear(name);
    br__buf_add(name, segment.data, segment.length);
    for (uint64_t seed = 0; fits && !name->failed; seed++) {
        if ((seed || usable) && take(names, plan, br__buf_text(name), hash))
            break;
        set_suffixed(name, &segment, XXH3_64bits_withSeed(url, length, seed));
    }
    br__buf_release(&segment);
    return fits ? br__buf_error(name) : br_error_no_memory();
}

void br__names_release(struct br_names *names) {
    free(names->claims);
    *names = (struct br_names){0};
}
