#include "source/listing.h"

#include <dirent.h>
#include <endian.h>
#include <errno.h>
#include <stdlib.h>

#include "base/error.h"

struct br_listing_entry {
    uint64_t key; /* 8 bytes of the name from where names start to differ, so most compare here */
    size_t offset;
};

static int by_name(const void *a, const void *b, void *names) {
    const struct br_listing_entry *x = a, *y = b;
    if (x->key != y->key)
        return x->key < y->key ? -1 : 1;
    return strcmp((char *)names + x->offset, (char *)names + y->offset);
}

/*
 * No file is checked until its folder is sorted. So the entries are dealt into piles by one byte of
 * their keys after another, from the one at `shift` down, and only small piles are left to qsort().
 */
static void sort_entries(struct br_listing_entry *entries, size_t count, int shift,
                         struct br_listing_entry *spare, char *names) {
    enum { SMALL_PILE = 32 };
    if (count <= SMALL_PILE || shift < 0) {
        qsort_r(entries, count, sizeof *entries, by_name, names);
        return;
    }
    size_t places[256 + 1] = {0};
    for (size_t i = 0; i < count; i++)
        places[(entries[i].key >> shift & 0xff) + 1]++;
    for (size_t pile = 1; pile < 256; pile++)
        places[pile] += places[pile - 1];
    for (size_t i = 0; i < count; i++)
        spare[places[entries[i].key >> shift & 0xff]++] = entries[i];
    memcpy(entries, spare, count * sizeof *entries);
    for (size_t pile = 0, start = 0; pile < 256; start = places[pile++])
        if (places[pile] - start > 1)
            sort_entries(entries + start, places[pile] - start, shift - 8, spare, names);
}

static struct br_error *sort_names(struct br_listing *listing) {
    char *names = listing->names.data;
    if (!listing->count)
        return NULL;
    if (listing->names.failed ||
        !(listing->entries = malloc(listing->count * sizeof *listing->entries)))
        return br_error_no_memory();
    size_t shared = strlen(names + 1);
    for (size_t i = 0, offset = 1; i < listing->count; i++, offset += strlen(names + offset) + 2) {
        listing->entries[i].offset = offset;
        size_t same = 0;
        while (same < shared && names[1 + same] == names[offset + same])
            same++;
        shared = same;
    }
    for (size_t i = 0; i < listing->count; i++) {
        const char *rest = names + listing->entries[i].offset + shared;
        uint64_t key = 0;
        memcpy(&key, rest, strnlen(rest, sizeof key));
        listing->entries[i].key = be64toh(key);
    }
    struct br_listing_entry *spare = malloc(listing->count * sizeof *spare);
    if (!spare)
        return br_error_no_memory();
    sort_entries(listing->entries, listing->count, 56, spare, names);
    free(spare);
    return NULL;
}

struct br_error *br__listing_read(struct br_listing *listing, const char *folder,
                                  struct br_worker *worker) {
    DIR *stream = opendir(folder);
    if (!stream)
        return br__error_reading(-errno);
    struct br_error *err = NULL;
    while (!err && !(err = br_worker_check(worker))) {
        errno = 0;
        const struct dirent *entry = readdir(stream);
        if (!entry) {
            err = errno ? br__error_reading(-errno) : sort_names(listing);
            break;
        }
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        br__buf_add_char(&listing->names, (char)entry->d_type);
        br__buf_add(&listing->names, entry->d_name, strlen(entry->d_name) + 1);
        listing->count++;
    }
    closedir(stream);
    return err;
}

const char *br__listing_name(const struct br_listing *listing, size_t index, unsigned char *type) {
    const char *name = listing->names.data + listing->entries[index].offset;
    /* The names lie in the order in which they were read. */
    if (index + 2 < listing->count)
        __builtin_prefetch(listing->names.data + listing->entries[index + 2].offset - 1);
    *type = (unsigned char)name[-1];
    return name;
}

void br__listing_release(struct br_listing *listing) {
    free(listing->entries);
    br__buf_release(&listing->names);
    *listing = (struct br_listing){0};
}
