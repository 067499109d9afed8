#include "journal/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/error.h"
#include "journal/identity.h"

#define HEADER_TAIL(kind, hex)                                                                     \
    ", \"kind\": \"" kind "\", \"action\": \"" hex "\", \"checks\": \"" hex "\", \"id\": \"" hex   \
    "\"}"

static struct br_error *write_error(const struct br_journal *journal, int status) {
    return status ? br_error_wrap(br__error_system(BR_WRITE, status),
                                  "cannot write the journal '%s'", journal->path)
                  : NULL;
}

/* Tells this boot of the machine from every other. */
static struct br_key this_boot(void) {
    char boot[64] = "";
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    /* Where it cannot be told, every run counts as being on a new boot, which is the safe side. */
    if (!file || !fgets(boot, sizeof boot, file))
        snprintf(boot, sizeof boot, "%x%x", arc4random(), arc4random());
    if (file)
        fclose(file);
    return br__key_of_text(boot);
}

bool br__journal_has_seen_reboot(const struct br_journal *journal) {
    return !br__key_equal(this_boot(), journal->last_boot);
}

static struct br_error *open_locked(struct br_journal *journal) {
    for (;;) {
        journal->fd =
            open(journal->path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK, 0600);
        struct stat opened, named;
        if (journal->fd < 0 || fstat(journal->fd, &opened) < 0)
            return write_error(journal, -errno);
        journal->is_open = true;
        if (!S_ISREG(opened.st_mode))
            return br_error_new(BR_USAGE, "the journal '%s' must be a regular file", journal->path);
        /* Any other failure is a file system without locks. */
        if (flock(journal->fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
            return br_error_new(BR_USAGE,
                                "the journal '%s' is locked by another run; to run beside it, name "
                                "another --report",
                                journal->path);
        /* The run that held the lock may have replaced the file before it let go. */
        if (stat(journal->path, &named) == 0 && named.st_ino == opened.st_ino)
            return NULL;
        close(journal->fd);
        journal->is_open = false;
    }
}

static struct br_error *read_header(struct br_journal *journal) {
    char text[256] = "";
    ssize_t count = pread(journal->fd, text, sizeof text - 1, 0);
    if (count < 0)
        return br_error_wrap(br__error_reading(-errno), "cannot read the journal '%s'",
                             journal->path);
    if (strncmp(text, BR_JOURNAL_MAGIC, BR_MIN((size_t)count, strlen(BR_JOURNAL_MAGIC))) != 0)
        return br_error_new(BR_USAGE,
                            "'%s' is not a journal, or its start is damaged; it is left as it is",
                            journal->path);
    const char *end = strchr(text, '\n');
    if (!end && (size_t)count < sizeof text - 1)
        return NULL; /* torn while it was being created */
    char *tail;
    journal->version = strtol(text + strlen(BR_JOURNAL_MAGIC), &tail, 10);
    struct br_journal_header *header = &journal->header;
    bool is_whole = end && sscanf(tail, HEADER_TAIL("%15[a-z]", "%" SCNx64), header->kind,
                                  &header->action, &header->checks, &header->id) == 4;
    journal->header_length = is_whole ? (size_t)(end + 1 - text) : 0;
    journal->has_content = true;
    return NULL;
}

struct br_error *br__journal_open(struct br_journal *journal, const char *path, bool read_only) {
    *journal = (struct br_journal){
        .path = path, .is_read_only = read_only, .mutex = PTHREAD_MUTEX_INITIALIZER};
    if (read_only)
        journal->is_open = (journal->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)) >= 0;
    struct br_error *err = read_only ? NULL : open_locked(journal);
    if (!err && journal->is_open)
        err = read_header(journal);
    /* It holds names and replies. This comes last, since any other file is left as it is. */
    if (!err && !read_only)
        fchmod(journal->fd, 0600);
    return err;
}

struct br_error *br__journal_restart(struct br_journal *journal,
                                     const struct br_journal_header *header) {
    br__index_release(&journal->index);
    br__buf_release(&journal->reserved);
    journal->size = journal->line_count = journal->finished_at = 0;
    journal->header = *header;
    journal->version = BR_JOURNAL_VERSION;
    arc4random_buf(&journal->header.id, sizeof journal->header.id);
    if (journal->is_read_only)
        return NULL;
    br__buf_printf(&journal->pending, BR_JOURNAL_MAGIC "%d" HEADER_TAIL("%s", "%016" PRIx64) "\n",
                   BR_JOURNAL_VERSION, header->kind, header->action, header->checks,
                   journal->header.id);
    journal->header_length = journal->pending.length;
    return write_error(journal, ftruncate(journal->fd, 0) < 0 ? -errno : 0);
}

void br__journal_add(struct br_journal *journal, const struct br_journal_line *line) {
    if (!journal->path || journal->is_read_only)
        return;
    pthread_mutex_lock(&journal->mutex);
    if (!journal->status)
        br__journal_line_write(&journal->pending, line);
    journal->line_count++;
    pthread_mutex_unlock(&journal->mutex);
}

void br__journal_add_mark(struct br_journal *journal, const struct br_item *item, char type) {
    br__journal_add(journal, &(struct br_journal_line){
                                 .type = type,
                                 .key = item->key,
                                 .version = br__identity_version(&item->stamp, item->salt)});
}

void br__journal_add_outcome(struct br_journal *journal, const struct br_item *item,
                             enum br_move_state move, const char *json, size_t length) {
    if (!item->has_key)
        return;
    /* Only a failure with enormous pointers gets so long, and its verdict is enough to resume. */
    if (length > BR_LONGEST_LINE / 2) {
        length = 0;
        move = BR_NOT_MOVED;
    }
    enum br_verdict verdict = BR_GOOD;
    if (item->outcome.error)
        verdict = item->may_be_stored ? BR_IN_DOUBT : BR_FAILED;
    br__journal_add(journal, &(struct br_journal_line){
                                 .type = (char)verdict,
                                 .state = (char)move,
                                 .key = item->key,
                                 .version = br__identity_version(&item->stamp, item->salt),
                                 .outcome = json,
                                 .outcome_length = length,
                             });
}

int br__journal_flush_status(struct br_journal *journal) {
    if (!journal->path)
        return 0;
    pthread_mutex_lock(&journal->mutex);
    struct br_buf *pending = &journal->pending;
    if (!journal->status)
        journal->status =
            pending->failed ? -ENOMEM : br__fs_write(journal->fd, pending->data, pending->length);
    journal->size += pending->length;
    pending->length = 0;
    int status = journal->status;
    pthread_mutex_unlock(&journal->mutex);
    return status;
}

struct br_error *br__journal_flush(struct br_journal *journal) {
    return write_error(journal, br__journal_flush_status(journal));
}

struct br_error *br__journal_sync(struct br_journal *journal) {
    struct br_error *err = br__journal_flush(journal);
    if (err || !journal->path || journal->is_read_only || fdatasync(journal->fd) == 0)
        return err;
    /* A second try could succeed although the data is gone. */
    int status = -errno;
    pthread_mutex_lock(&journal->mutex);
    journal->status = status;
    pthread_mutex_unlock(&journal->mutex);
    return write_error(journal, status);
}

/* After a reboot the last intents may be lost, so whatever was reserved may have been sent. */
static void doubt_reserved(struct br_journal *journal) {
    const struct br_reservation *reserved = (void *)journal->reserved.data;
    for (size_t i = 0; i < journal->reserved.length / sizeof *reserved; i++) {
        struct br_journal_entry *entry = br__index_at(&journal->index, reserved[i].entry);
        if (!entry->reserved)
            continue;
        *entry = (struct br_journal_entry){.key = entry->key,
                                           .version = reserved[i].version,
                                           .verdict = BR_SENDING,
                                           .move = BR_NOT_MOVED};
        br__journal_add(journal, &(struct br_journal_line){.type = BR_SENDING,
                                                           .key = entry->key,
                                                           .version = entry->version});
    }
}

struct br_error *br__journal_begin(struct br_journal *journal, bool durably) {
    if (br__journal_has_seen_reboot(journal))
        doubt_reserved(journal);
    br__buf_release(&journal->reserved);
    br__journal_add(journal, &(struct br_journal_line){.type = BR_LINE_BEGIN, .key = this_boot()});
    if (!durably || journal->is_read_only)
        return br__journal_flush(journal);
    struct br_error *err = br__journal_sync(journal);
    return err ? err : write_error(journal, br__fs_sync_parent(journal->path));
}

void br__journal_unlock(struct br_journal *journal) {
    if (!journal->is_open)
        return;
    pthread_mutex_lock(&journal->mutex);
    journal->status = -EBADF;
    pthread_mutex_unlock(&journal->mutex);
    flock(journal->fd, LOCK_UN);
}

void br__journal_release(struct br_journal *journal) {
    if (journal->is_open)
        close(journal->fd);
    br__index_release(&journal->index);
    br__buf_release(&journal->reserved);
    br__buf_release(&journal->pending);
}
