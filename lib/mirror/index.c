/*
 * Runs share the file through locks on two of its bytes, which work over NFS too. Each holds a
 * shared lock on one for as long as it lives, and takes the other while it appends and renames.
 * The file is replaced only by a run that is alone, so offsets into it stay valid.
 */
#include "mirror/index.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/draft.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/path.h"

#define HEADER "batchrun-index "
#define READ_SIZE (64 * BR_KIB)

enum { FORMAT_VERSION = 1, USUAL_ENTRY = 512, SPARE_LINES = 1000 };
enum locked_byte { USERS_BYTE, WRITER_BYTE };

/*
 * Each value of `places` has two parts. The high bits are the offset of an entry plus one, and the
 * low bits mark the owner that has reserved the key in this run. Either part is 0 for none.
 */
enum { MARK_BITS = 27, MARK_MASK = (1 << MARK_BITS) - 1 };

static uint64_t mark_of(const struct br_owner *owner) {
    return BR_MAX(owner->exact & MARK_MASK, 1);
}

static uint64_t place_at(const struct br_folder_index *index, uint64_t key) {
    const uint64_t *place = br__hash_table_find(&index->places, (struct br_hash_key){.hash = key});
    return place ? *place : 0;
}

uint64_t br__index_key_of_name(const char *name) {
    return XXH3_64bits(name, strlen(name));
}

uint64_t br__index_key_of_wanted(const struct br_owner *owner, uint64_t wanted_hash) {
    return br__hash_number(br__hash_number(owner->address, wanted_hash),
                           owner->credential_counts ? owner->exact : 0);
}

uint64_t br__index_key_of_address(const struct br_owner *owner) {
    return br__hash_number(owner->address, 0);
}

bool br__folder_index_is_reserved(const struct br_folder_index *index, uint64_t key,
                                  const struct br_owner *owner) {
    uint64_t mark = place_at(index, key) & MARK_MASK;
    return mark && mark != mark_of(owner);
}

bool br__folder_index_reserve(struct br_folder_index *index, uint64_t key,
                              const struct br_owner *owner) {
    uint64_t *place = br__hash_table_add(&index->places, (struct br_hash_key){.hash = key}, 0);
    if (place && !(*place & MARK_MASK))
        *place |= mark_of(owner);
    return place;
}

bool br__folder_index_has(const struct br_folder_index *index, uint64_t key) {
    return place_at(index, key) >> MARK_BITS;
}

static bool read_entry(int fd, uint64_t offset, size_t most, struct br_found_entry *found) {
    ssize_t got = pread(fd, found->text, most, (off_t)offset);
    const char *end = got > 0 ? memchr(found->text, '\n', (size_t)got) : NULL;
    return end && br__index_entry_read(&found->entry, found->text, (size_t)(end - found->text));
}

bool br__folder_index_find(const struct br_folder_index *index, uint64_t key,
                           struct br_found_entry *found) {
    uint64_t after = place_at(index, key) >> MARK_BITS;
    return after && (read_entry(index->fd, after - 1, USUAL_ENTRY, found) ||
                     read_entry(index->fd, after - 1, sizeof found->text, found));
}

/* Gets each line, whose line break is at `length`. */
typedef struct br_error *line_fn(char *line, size_t length, uint64_t offset, void *user);

/* Moves *offset past the last whole line. Damage with no line break in it counts as lines too. */
static struct br_error *read_lines(int fd, uint64_t *offset, line_fn *take, void *user) {
    char *block = malloc(READ_SIZE);
    if (!block)
        return br_error_no_memory();
    struct br_error *err = NULL;
    for (ssize_t got = READ_SIZE; !err && got == READ_SIZE;) {
        if ((got = pread(fd, block, READ_SIZE, (off_t)*offset)) < 0) {
            err = br__error_reading(-errno);
            break;
        }
        if (got == READ_SIZE && !memchr(block, '\n', READ_SIZE))
            block[READ_SIZE - 1] = '\n';
        char *line = block;
        for (char *end; !err && (end = memchr(line, '\n', (size_t)(block + got - line)));) {
            err = take(line, (size_t)(end - line), *offset, user);
            *offset += (uint64_t)(end + 1 - line);
            line = end + 1;
        }
    }
    free(block);
    return err;
}

static bool point_to(struct br_folder_index *index, uint64_t key, uint64_t offset) {
    uint64_t *place = br__hash_table_add(&index->places, (struct br_hash_key){.hash = key}, 0);
    if (place)
        *place = (offset + 1) << MARK_BITS | (*place & MARK_MASK);
    return place;
}

static struct br_error *read_header(struct br_folder_index *index, const char *numbers) {
    char *rest;
    unsigned long version = strtoul(numbers, &rest, 10);
    if (version > FORMAT_VERSION)
        return br_error_new(BR_UNSUPPORTED, "it has format %lu, which needs a newer batchrun",
                            version);
    index->lines_when_compacted = strtoull(rest, NULL, 10);
    return NULL;
}

static struct br_error *learn_line(char *line, size_t length, uint64_t offset, void *user) {
    struct br_folder_index *index = user;
    line[length] = '\0';
    if (!offset && strncmp(line, HEADER, strlen(HEADER)) == 0)
        return read_header(index, line + strlen(HEADER));
    struct br_index_entry entry;
    if (!br__index_entry_read(&entry, line, length)) {
        index->is_damaged = true;
        return NULL;
    }
    index->lines++;
    bool fits = point_to(index, br__index_key_of_name(entry.name), offset);
    if (fits && entry.wanted_hash)
        fits = point_to(index, br__index_key_of_wanted(&entry.owner, entry.wanted_hash), offset);
    if (fits && entry.owner.credential_counts)
        fits = point_to(index, br__index_key_of_address(&entry.owner), offset);
    return fits ? NULL : br_error_no_memory();
}

struct br_error *br__folder_index_catch_up(struct br_folder_index *index) {
    return br_error_wrap(read_lines(index->fd, &index->read_to, learn_line, index),
                         "cannot read the index '%s'", index->path);
}

static bool set_lock(int fd, int command, short type, enum locked_byte byte) {
    struct flock lock = {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    while (fcntl(fd, command, &lock) < 0)
        if (errno != EINTR)
            return false;
    return true;
}

void br__folder_index_lock(const struct br_folder_index *index) {
    set_lock(index->fd, F_OFD_SETLKW, F_WRLCK, WRITER_BYTE);
}

void br__folder_index_unlock(const struct br_folder_index *index) {
    set_lock(index->fd, F_OFD_SETLK, F_UNLCK, WRITER_BYTE);
}

static int join_users(struct br_folder_index *index) {
    for (;;) {
        index->fd = open(index->path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
        if (index->fd < 0)
            return -errno;
        index->has_locks = set_lock(index->fd, F_OFD_SETLKW, F_RDLCK, USERS_BYTE);
        struct stat status;
        if (fstat(index->fd, &status) < 0 || !S_ISREG(status.st_mode))
            return -EINVAL;
        /* The last user may have replaced the file while this run waited for the lock. */
        if (br__stamp_at(index->path).inode == status.st_ino)
            return 0;
        close(index->fd);
    }
}

struct br_error *br__folder_index_open(struct br_folder_index *index, const char *folder,
                                       bool is_read_only) {
    struct br_buf path = {0};
    br__buf_add_text(&path, folder);
    br__path_add(&path, BR_INDEX_FILE);
    if (!(index->path = br__buf_take(&path)))
        return br_error_no_memory();
    int status = 0;
    if (is_read_only)
        index->fd = open(index->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    else
        status = join_users(index);
    if (status)
        return br_error_wrap(br__error_system(BR_WRITE, status), "cannot open the index '%s'",
                             index->path);
    struct br_error *err = index->fd < 0 ? NULL : br__folder_index_catch_up(index);
    index->lines_at_start = index->lines;
    return err;
}

static void add_header(struct br_buf *out, uint64_t lines) {
    br__buf_printf(out, HEADER "%d %012" PRIu64 "\n", FORMAT_VERSION, lines);
}

/* It writes over the start of a line that a killed run has left. */
struct br_error *br__folder_index_append(struct br_folder_index *index,
                                         const struct br_buf *lines) {
    struct br_buf text = {0};
    if (!index->read_to)
        add_header(&text, 0);
    br__buf_add_buf(&text, lines);
    int status = text.failed ? -ENOMEM : 0;
    if (!status && lseek(index->fd, (off_t)index->read_to, SEEK_SET) < 0)
        status = -errno;
    if (!status)
        status = br__fs_write(index->fd, text.data, text.length);
    br__buf_release(&text);
    if (status)
        return br_error_wrap(br__error_system(BR_WRITE, status), "cannot write to the index '%s'",
                             index->path);
    return br__folder_index_catch_up(index);
}

bool br__folder_index_is_last_user(struct br_folder_index *index) {
    if (!index->has_locks)
        return false;
    /* Letting go first keeps two runs that end together from leaving the work to each other. */
    set_lock(index->fd, F_OFD_SETLK, F_UNLCK, USERS_BYTE);
    struct stat status;
    return set_lock(index->fd, F_OFD_SETLK, F_WRLCK, USERS_BYTE) &&
           fstat(index->fd, &status) == 0 && br__stamp_at(index->path).inode == status.st_ino;
}

struct compaction {
    const struct br_folder_index *index;
    int folder;
    struct br_draft draft;
    uint64_t kept;
};

static bool is_current(const struct compaction *compaction, const struct br_index_entry *entry,
                       uint64_t offset) {
    uint64_t place = place_at(compaction->index, br__index_key_of_name(entry->name));
    if (place >> MARK_BITS != offset + 1)
        return false;
    return faccessat(compaction->folder, entry->name, F_OK, 0) == 0 || errno != ENOENT;
}

static struct br_error *copy_line(char *line, size_t length, uint64_t offset, void *user) {
    struct compaction *compaction = user;
    struct br_index_entry entry;
    if (br__index_entry_read(&entry, line, length) && is_current(compaction, &entry, offset)) {
        br__index_entry_write(&compaction->draft.pending, &entry);
        br__draft_spill(&compaction->draft);
        compaction->kept++;
    }
    return NULL;
}

/* The header has one width, so that it can be written again once the count is known. */
static struct br_error *rewrite(struct compaction *compaction) {
    const struct br_folder_index *index = compaction->index;
    struct br_error *err = br__draft_open(&compaction->draft, index->path);
    if (err)
        return err;
    struct br_draft *draft = &compaction->draft;
    add_header(&draft->pending, 0);
    if ((err = read_lines(index->fd, &(uint64_t){0}, copy_line, compaction)) ||
        (err = br__buf_error(&draft->pending)))
        return err;
    int status = br__fs_write(draft->fd, draft->pending.data, draft->pending.length);
    if (status || lseek(draft->fd, 0, SEEK_SET) < 0)
        return br__error_system(BR_WRITE, status ? status : -errno);
    br__buf_clear(&draft->pending);
    add_header(&draft->pending, compaction->kept);
    return br__draft_publish(draft);
}

/* A failure leaves the index as it is, which costs only room. */
void br__folder_index_compact(struct br_folder_index *index, const char *folder) {
    struct br_error *err = br__folder_index_catch_up(index);
    bool has_doubled = index->lines_at_start > 2 * index->lines_when_compacted + SPARE_LINES;
    if (!err && !index->lines) {
        unlink(index->path);
    } else if (!err && (has_doubled || index->is_damaged)) {
        struct compaction compaction = {.index = index,
                                        .folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC)};
        if (compaction.folder >= 0) {
            err = rewrite(&compaction);
            close(compaction.folder);
        }
        br__draft_release(&compaction.draft);
    }
    br_error_free(err);
}

void br__folder_index_close(struct br_folder_index *index) {
    if (index->fd >= 0)
        close(index->fd);
    free(index->path);
    br__hash_table_release(&index->places);
    *index = (struct br_folder_index){.fd = -1};
}
