/*
 * libarchive parses the headers and inflates a zip's members. By itself it passes many archives
 * that are cut or corrupt, so the rest is checked here: how the archive ends, how many members it
 * has, their sizes and their names. None of its filters is used, since they ignore checksums.
 */
#include "stream/archive.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <xxhash.h>

#include "base/hash_table.h"
#include "stream/libarchive.h"
#include "stream/zip_end.h"

#define BLOCK_SIZE (64 * BR_KIB)
enum { TAR_BLOCK = 512, TAR_END_SIZE = 2 * TAR_BLOCK };

struct br_archive {
    struct archive *handle; /* NULL for a zip with no members */
    struct br_worker *worker;
    struct br_allowance *allowance, own_allowance;
    uint64_t counted_bytes; /* what the allowance has been told of */
    uint64_t entries;       /* so far, folders and links too */
    uint64_t member_bytes;  /* of the members before this one */
    struct br_hash_table names;
    struct br_error *source_error; /* what a callback met */
    bool is_broken, has_ended;

    struct br_file zip;
    struct br_zip_end zip_end;

    struct br_stream *tar; /* NULL for a zip */
    uint64_t tar_length;   /* so far */
    uint64_t tar_filled;   /* the same, without the zeros at its end */

    struct br_member member;
    uint64_t member_read;
    struct br_error *member_error;
    bool is_in_last_hole;
    bool member_is_done; /* its end or its error has been returned */

    char input[BLOCK_SIZE], discarded[BLOCK_SIZE];
};

static const char *kind_of(const struct br_archive *archive) {
    return archive->tar ? "tar" : "zip";
}

static struct br_error *corrupt(const struct br_archive *archive, const char *cause) {
    return br_error_new(BR_SYNTAX, "the %s archive is cut short or corrupt (%.*s)",
                        kind_of(archive), (int)strcspn(cause, "\n"), cause);
}

static struct br_error *library_error(struct br_archive *archive) {
    if (archive->source_error)
        return br_error_ref(archive->source_error);
    if (br__libarchive.archive_errno(archive->handle) == ENOMEM)
        return br_error_no_memory();
    const char *cause = br__libarchive.archive_error_string(archive->handle);
    if (cause && strstr(cause, "Unsupported ZIP compression"))
        return br_error_new(BR_UNSUPPORTED, "cannot be unpacked: %s", cause);
    return corrupt(archive, cause ? cause : "no cause is known");
}

/* Tells the allowance that this archive unpacks to `total` bytes at least. */
static struct br_error *count_up_to(struct br_archive *archive, uint64_t total) {
    if (total <= archive->counted_bytes)
        return NULL;
    uint64_t more = total - archive->counted_bytes;
    archive->counted_bytes = total;
    return br__allowance_add_bytes(archive->allowance, more);
}

static struct br_error *read_tar(struct br_archive *archive, size_t *got) {
    struct br_error *err = archive->tar->read(archive->tar, archive->input, BLOCK_SIZE, got);
    if (err)
        return err;
    size_t filled = *got;
    while (filled && !archive->input[filled - 1])
        filled--;
    if (filled)
        archive->tar_filled = archive->tar_length + filled;
    archive->tar_length += *got;
    return count_up_to(archive, archive->tar_length);
}

/* The closing comment is kept from libarchive, which finds no end record behind a long one. */
static struct br_error *read_zip(struct br_archive *archive, size_t *got) {
    struct br_file *zip = &archive->zip;
    *got = 0;
    if (zip->offset >= archive->zip_end.size)
        return NULL;
    size_t room = (size_t)BR_MIN(BLOCK_SIZE, archive->zip_end.size - zip->offset);
    return zip->stream.read(&zip->stream, archive->input, room, got);
}

static la_ssize_t on_read(struct archive *handle, void *user, const void **bytes) {
    (void)handle;
    struct br_archive *archive = user;
    size_t got = 0;
    if (!archive->source_error)
        archive->source_error = archive->tar ? read_tar(archive, &got) : read_zip(archive, &got);
    *bytes = archive->input;
    return archive->source_error ? ARCHIVE_FATAL : (la_ssize_t)got;
}

static la_int64_t on_seek(struct archive *handle, void *user, la_int64_t offset, int whence) {
    (void)handle;
    struct br_archive *archive = user;
    uint64_t target = (uint64_t)offset;
    if (whence == SEEK_CUR)
        target += archive->zip.offset;
    if (whence == SEEK_END)
        target += archive->zip_end.size;
    if (target > archive->zip_end.size)
        return ARCHIVE_FATAL;
    archive->zip = br__file_at(&archive->zip, target);
    return (la_int64_t)target;
}

static struct br_error *start(struct br_archive *archive) {
    const struct br_libarchive *library = &br__libarchive;
    struct br_error *err = br__libarchive_load();
    if (err)
        return err;
    struct archive *handle = archive->handle = library->archive_read_new();
    if (!handle)
        return br_error_no_memory();
    /* The other zip reader streams, and so never notices that the list of members is cut. */
    int status = archive->tar ? library->archive_read_support_format_tar(handle)
                              : library->archive_read_support_format_zip_seekable(handle);
    if (status == ARCHIVE_OK && !archive->tar)
        status = library->archive_read_set_seek_callback(handle, on_seek);
    if (status == ARCHIVE_OK)
        status = library->archive_read_open(handle, archive, NULL, on_read, NULL);
    return status == ARCHIVE_OK ? NULL : library_error(archive);
}

static void stop(struct br_archive *archive) {
    if (archive->handle)
        br__libarchive.archive_read_free(archive->handle);
    archive->handle = NULL;
    br__hash_table_release(&archive->names);
}

static struct br_error *read_data(struct br_archive *archive, char *into, size_t room,
                                  size_t *got) {
    la_ssize_t count = 0;
    if (!archive->is_in_last_hole)
        count = br__libarchive.archive_read_data(archive->handle, into, room);
    /* A wrong checksum is only a warning to libarchive. */
    if (count < 0) {
        archive->is_broken = count == ARCHIVE_FATAL;
        return library_error(archive);
    }
    uint64_t left = archive->member.size - archive->member_read;
    *got = (size_t)count;
    /* libarchive leaves out a hole at the end of a sparse file. */
    archive->is_in_last_hole = !count && archive->tar;
    if (archive->is_in_last_hole) {
        *got = (size_t)BR_MIN(room, left);
        memset(into, 0, *got);
    }
    if (*got > left || (!*got && left))
        return corrupt(archive, "the member does not have its stated size");
    archive->member_read += *got;
    return count_up_to(archive, archive->member_bytes + archive->member_read);
}

static struct br_error *read_member(struct br_stream *stream, char *into, size_t room,
                                    size_t *got) {
    struct br_archive *archive = BR_CONTAINER(stream, struct br_archive, member.stream);
    *got = 0;
    if (!archive->member_error && !archive->member_is_done) {
        archive->member_error = br_worker_check(archive->worker);
        archive->is_broken = archive->member_error;
        if (!archive->member_error)
            archive->member_error = read_data(archive, into, room, got);
    }
    if (archive->member_error)
        *got = 0;
    archive->member_is_done = !*got;
    return br_error_ref(archive->member_error);
}

struct br_error *br__archive_finish_member(struct br_archive *archive) {
    struct br_error *err = NULL;
    for (size_t got; !archive->member_is_done;)
        err = read_member(&archive->member.stream, archive->discarded, BLOCK_SIZE, &got);
    return err;
}

static const char *without_root(const char *name) {
    while (name[0] == '/' || (name[0] == '.' && name[1] == '/'))
        name++;
    return name;
}

static struct br_error *check_name(struct br_archive *archive, const char *name) {
    if (strncmp(name, "../", 3) == 0 || strstr(name, "/../"))
        return br_error_new(BR_SYNTAX, "its name has '..', so it could land outside the archive");
    struct br_hash_key key = {.hash = XXH3_64bits(name, strlen(name))};
    uint64_t *first = br__hash_table_add(&archive->names, key, archive->entries);
    if (!first)
        return br_error_no_memory();
    if (*first != archive->entries)
        return br_error_new(BR_SYNTAX, "an earlier member has the same name");
    return NULL;
}

static struct br_error *begin_member(struct br_archive *archive, struct archive_entry *entry) {
    const char *name = br__libarchive.archive_entry_pathname(entry);
    la_int64_t size = br__libarchive.archive_entry_size(entry);
    if (!name || size < 0)
        return corrupt(archive, "a member has no name or no size");
    archive->member_bytes += archive->member_read;
    archive->member = (struct br_member){
        .stream.read = read_member, .name = without_root(name), .size = (uint64_t)size};
    archive->member_read = 0;
    archive->member_is_done = archive->is_in_last_hole = false;
    br_error_free(archive->member_error);
    if (br__libarchive.archive_entry_is_encrypted(entry))
        archive->member_error = br_error_new(BR_UNSUPPORTED, "is encrypted, so it cannot be read");
    else
        archive->member_error = check_name(archive, archive->member.name);
    return NULL;
}

/* libarchive stops at the first block of zeros, and takes the end of the input for one. */
static struct br_error *check_tar_end(struct br_archive *archive) {
    uint64_t end = (uint64_t)br__libarchive.archive_read_header_position(archive->handle);
    struct br_error *err = br_error_ref(archive->source_error);
    for (size_t got = 1; !err && got && archive->tar_filled <= end;)
        err = read_tar(archive, &got);
    if (err)
        return err;
    if (archive->tar_filled > end)
        return br_error_new(BR_SYNTAX, "other bytes follow the tar archive");
    if (archive->tar_length < end + TAR_END_SIZE || archive->tar_length % TAR_BLOCK)
        return br_error_new(BR_SYNTAX, "the tar archive is cut short");
    return NULL;
}

/* libarchive drops entries that share their data. Old writers let the count wrap at 16 bits. */
static struct br_error *check_zip_end(const struct br_archive *archive) {
    if ((uint16_t)archive->entries != (uint16_t)archive->zip_end.members)
        return corrupt(archive, "it does not have the stated number of members");
    return NULL;
}

/* Sets *entry to NULL at the end. */
static struct br_error *next_entry(struct br_archive *archive, struct archive_entry **entry) {
    int status = br__libarchive_next_header(archive->handle, entry);
    if (status == ARCHIVE_EOF) {
        *entry = NULL;
        archive->has_ended = true;
        return archive->tar ? check_tar_end(archive) : check_zip_end(archive);
    }
    if (status != ARCHIVE_OK)
        return library_error(archive);
    if (++archive->entries <= archive->zip_end.members)
        return NULL;
    return br__allowance_add_members(archive->allowance, 1);
}

static struct br_error *next_file(struct br_archive *archive, struct br_member **member) {
    *member = NULL;
    while (!archive->has_ended) {
        struct archive_entry *entry = NULL;
        struct br_error *err = br_worker_check(archive->worker);
        if (!err)
            err = next_entry(archive, &entry);
        if (err || !entry)
            return err;
        if (br__libarchive.archive_entry_filetype(entry) != AE_IFREG)
            continue;
        err = begin_member(archive, entry);
        *member = err ? NULL : &archive->member;
        return err;
    }
    return NULL;
}

/* Where the stored size is known, a member's stated size is enough to refuse it unread. */
static struct br_error *count_ahead(struct br_archive *archive, struct br_member **member) {
    if (!*member || !archive->allowance->stored->stamp.size)
        return NULL;
    struct br_error *err = count_up_to(archive, archive->member_bytes + (*member)->size);
    if (err)
        *member = NULL;
    return err;
}

struct br_error *br__archive_next(struct br_archive *archive, struct br_member **member) {
    struct br_error *err = next_file(archive, member);
    return err ? err : count_ahead(archive, member);
}

static struct br_error *find_ahead(struct br_archive *archive, const char *name,
                                   struct br_member **member) {
    struct br_error *err;
    do
        err = next_file(archive, member);
    while (*member && strcasecmp((*member)->name, name) != 0);
    return err ? err : count_ahead(archive, member);
}

struct br_error *br__archive_find(struct br_archive *archive, const char *name,
                                  struct br_member **member) {
    bool was_at_start = !archive->entries;
    struct br_error *err = find_ahead(archive, without_root(name), member);
    if (err || *member || was_at_start)
        return err;
    stop(archive);
    archive->zip = br__file_at(&archive->zip, 0);
    archive->entries = 0;
    archive->has_ended = false;
    err = start(archive);
    return err ? err : find_ahead(archive, without_root(name), member);
}

static struct br_archive *new_archive(struct br_worker *worker, struct br_allowance *allowance) {
    struct br_archive *archive = malloc(sizeof *archive);
    if (!archive)
        return NULL;
    memset(archive, 0, offsetof(struct br_archive, input));
    archive->worker = worker;
    archive->allowance = allowance ? allowance : &archive->own_allowance;
    archive->own_allowance.stored = &archive->zip;
    archive->member_is_done = true;
    return archive;
}

struct br_error *br__archive_open_zip(const struct br_file *file, struct br_allowance *allowance,
                                      struct br_archive **out) {
    struct br_archive *archive = *out = new_archive(file->worker, allowance);
    if (!archive)
        return br_error_no_memory();
    archive->zip = br__file_at(file, 0);
    struct br_error *err = br__zip_end_read(file, &archive->zip_end);
    if (!err)
        err = br__allowance_add_members(archive->allowance, archive->zip_end.members);
    /* libarchive refuses a zip with no members. */
    archive->has_ended = archive->zip_end.is_empty;
    return err || archive->has_ended ? err : start(archive);
}

struct br_error *br__archive_open_tar(struct br_stream *source, struct br_worker *worker,
                                      struct br_allowance *allowance, struct br_archive **out) {
    struct br_archive *archive = *out = new_archive(worker, allowance);
    if (!archive)
        return br_error_no_memory();
    archive->tar = source;
    return start(archive);
}

bool br__archive_is_broken(const struct br_archive *archive) {
    return archive->is_broken || br__allowance_is_spent(archive->allowance);
}

void br__archive_free(struct br_archive *archive) {
    if (!archive)
        return;
    stop(archive);
    br_error_free(archive->source_error);
    br_error_free(archive->member_error);
    free(archive);
}
