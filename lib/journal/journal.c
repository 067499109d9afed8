#include "journal/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/draft.h"
#include "base/error.h"
#include "base/fs.h"
#include "journal/identity.h"

#define MAGIC "{\"batchrun_journal\": "
#define HEADER_MEMBERS(kind, hex)                                                                  \
    ", \"kind\": \"" kind "\", \"action\": \"" hex "\", \"checks\": \"" hex "\", \"id\": \"" hex   \
    "\""
#define SINCE_FORMAT_2 ", \"shards\": %u, \"old_end\": \"%c\""

static struct br_error *write_error(const struct br_journal *journal, int status) {
    if (!status)
        return NULL;
    return br_error_wrap(br__error_system(BR_WRITE, status), "cannot write the journal '%s'",
                         journal->path);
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

static struct br_error *refuse_locked(const struct br_journal *journal) {
    return br_error_new(BR_USAGE,
                        "the journal '%s' is locked by another run; to run another job beside it, "
                        "give it its own --report and --journal",
                        journal->path);
}

static struct br_error *open_locked(struct br_journal *journal) {
    for (unsigned tries = 0;;) {
        journal->fd = open(journal->path, O_RDWR | O_APPEND | O_CLOEXEC | O_NONBLOCK);
        if (journal->fd < 0)
            return write_error(journal, errno == ENOENT ? 0 : -errno);
        journal->is_open = true;
        struct stat opened, named;
        if (fstat(journal->fd, &opened) < 0)
            return write_error(journal, -errno);
        if (!S_ISREG(opened.st_mode))
            return br_error_new(BR_USAGE, "the journal '%s' must be a regular file", journal->path);
        /* Any other failure is a file system without locks. */
        while (flock(journal->fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
            if (!br__fs_wait_for_lock(&tries))
                return refuse_locked(journal);
        /* The run that held the lock may have replaced the file before it let go. */
        if (stat(journal->path, &named) == 0 && named.st_ino == opened.st_ino)
            return NULL;
        close(journal->fd);
        journal->is_open = false;
    }
}

/* Leaves the version at 0 if the header is damaged. One of a newer format is not looked into. */
static void parse_header(struct br_journal *journal, const char *text) {
    const char *end = strchr(text, '\n');
    if (!end)
        return;
    char *rest;
    long version = strtol(text + strlen(MAGIC), &rest, 10);
    struct br_journal_header header = {.old_end = '-'};
    int members =
        sscanf(rest, HEADER_MEMBERS("%15[a-z]", "%" SCNx64) SINCE_FORMAT_2, header.kind,
               &header.action, &header.checks, &header.id, &header.shard_count, &header.old_end);
    if (version < 1 || (version <= BR_JOURNAL_VERSION && members != (version == 1 ? 4 : 6)))
        return;
    journal->version = version;
    journal->header = header;
    journal->header_length = (size_t)(end + 1 - text);
}

static struct br_error *read_header(struct br_journal *journal) {
    char text[256] = "";
    struct statx status = {0};
    ssize_t count = pread(journal->fd, text, sizeof text - 1, 0);
    if (count < 0 || statx(journal->fd, "", AT_EMPTY_PATH, STATX_INO | STATX_BTIME, &status) < 0)
        return br_error_wrap(br__error_reading(-errno), "cannot read the journal '%s'",
                             journal->path);
    if (strncmp(text, MAGIC, BR_MIN((size_t)count, strlen(MAGIC))) != 0)
        return br_error_new(BR_USAGE,
                            "'%s' is not a journal, or its start is damaged; it is left as it is",
                            journal->path);
    journal->exists = true;
    /* A rewritten journal may get the inode of an earlier one, but not its time of birth. */
    journal->file_id = br__hash_number(status.stx_ino, (uint64_t)status.stx_btime.tv_sec << 32 |
                                                           status.stx_btime.tv_nsec);
    parse_header(journal, text);
    return NULL;
}

struct br_error *br__journal_open(struct br_journal *journal, const char *path, bool read_only) {
    *journal = (struct br_journal){
        .path = path, .is_read_only = read_only, .mutex = PTHREAD_MUTEX_INITIALIZER};
    struct br_error *err = NULL;
    if (read_only) {
        journal->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        journal->is_open = journal->fd >= 0;
    } else {
        err = open_locked(journal);
    }
    if (err || !journal->is_open || (err = read_header(journal)))
        return err;
    /* It holds names and replies. This comes last, since any other file is left as it is. */
    if (!read_only)
        fchmod(journal->fd, 0600);
    return NULL;
}

bool br__journal_is_of(const struct br_journal *journal, enum br_action action) {
    return strcmp(journal->header.kind, br__action_name(action)) == 0;
}

void br__journal_rewind(struct br_journal *journal) {
    br__index_release(&journal->index);
    br__sends_release(&journal->sends);
    br__siblings_release(&journal->siblings);
    br__buf_release(&journal->reserved);
    journal->read_to = journal->header_length;
    journal->lines_read = journal->lines_added = journal->begun_at = journal->finished_at = 0;
}

/* The draft is locked before it gets its name, so no other run can slip in. */
static struct br_error *publish(struct br_journal *journal, struct br_draft *draft) {
    int fd = fcntl(draft->fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0 || fchmod(fd, 0600) < 0 || fcntl(fd, F_SETFL, O_APPEND) < 0) {
        int status = -errno;
        if (fd >= 0)
            close(fd);
        return br__error_system(BR_WRITE, status);
    }
    flock(fd, LOCK_EX | LOCK_NB);
    draft->must_be_new = !journal->is_open;
    struct br_error *err = br__draft_publish(draft);
    if (err) {
        close(fd);
        return err;
    }
    if (journal->is_open)
        close(journal->fd);
    journal->fd = fd;
    journal->is_open = true;
    return NULL;
}

/* A journal only ever appears whole, so one that is empty or lacks its header is damaged. */
struct br_error *br__journal_replace(struct br_journal *journal, br_fill_fn *fill, void *user) {
    const struct br_journal_header *header = &journal->header;
    struct br_draft draft = {0};
    const struct br_readers owner = {.circle = BR_READERS_OWNER};
    struct br_error *err = br__draft_open_for(&draft, journal->path, &owner);
    br__buf_printf(&draft.pending,
                   MAGIC "%d" HEADER_MEMBERS("%s", "%016" PRIx64) SINCE_FORMAT_2 "}\n",
                   BR_JOURNAL_VERSION, header->kind, header->action, header->checks, header->id,
                   header->shard_count, header->old_end);
    size_t header_length = draft.pending.length;
    if (!err && fill)
        err = fill(journal, &draft, user);
    if (!err)
        err = publish(journal, &draft);
    if (draft.status == -EEXIST)
        err = br__error_first(refuse_locked(journal), err);
    br__draft_release(&draft);
    if (err)
        return err;
    journal->version = BR_JOURNAL_VERSION;
    journal->header_length = header_length;
    br__journal_rewind(journal);
    return NULL;
}

struct br_error *br__journal_restart(struct br_journal *journal,
                                     const struct br_journal_header *header) {
    journal->header = *header;
    arc4random_buf(&journal->header.id, sizeof journal->header.id);
    br__buf_clear(&journal->pending);
    br__journal_rewind(journal);
    if (journal->is_read_only)
        return NULL;
    struct br_error *err = br__journal_replace(journal, NULL, NULL);
    if (err && err->code == BR_USAGE)
        return err;
    return br_error_wrap(err, "cannot write the journal '%s'", journal->path);
}

static bool is_written(const struct br_journal *journal) {
    return journal->path && !journal->is_read_only;
}

/* Nothing is written after this. */
static void fail(struct br_journal *journal, int status) {
    pthread_mutex_lock(&journal->mutex);
    journal->status = status;
    pthread_mutex_unlock(&journal->mutex);
}

void br__journal_add(struct br_journal *journal, const struct br_journal_line *line) {
    if (!is_written(journal))
        return;
    pthread_mutex_lock(&journal->mutex);
    if (!journal->status)
        br__journal_line_write(&journal->pending, line);
    journal->lines_added++;
    pthread_mutex_unlock(&journal->mutex);
}

void br__journal_add_mark(struct br_journal *journal, const struct br_item *item, char type) {
    br__journal_add(journal, &(struct br_journal_line){.type = type,
                                                       .key = item->key,
                                                       .version = br__item_version(item)});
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
                                 .version = br__item_version(item),
                                 .text = json,
                                 .length = length,
                             });
}

void br__journal_add_delivery(struct br_journal *journal, const struct br_delivery *delivery,
                              enum br_delivery_state state) {
    if (!delivery->id)
        return;
    struct br_buf text = {0};
    struct br_journal_line line = br__delivery_line(delivery, &text);
    line.state = (char)state;
    if (text.failed)
        fail(journal, -ENOMEM);
    else
        br__journal_add(journal, &line);
    br__buf_release(&text);
}

int br__journal_flush_status(struct br_journal *journal) {
    if (!is_written(journal))
        return 0;
    pthread_mutex_lock(&journal->mutex);
    struct br_buf *pending = &journal->pending;
    if (!journal->status)
        journal->status =
            pending->failed ? -ENOMEM : br__fs_write(journal->fd, pending->data, pending->length);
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
    if (err || !is_written(journal) || fdatasync(journal->fd) == 0)
        return err;
    /* A second try could succeed although the data is gone. */
    int status = -errno;
    fail(journal, status);
    return write_error(journal, status);
}

struct br_error *br__journal_begin(struct br_journal *journal, bool durably) {
    br__buf_release(&journal->reserved);
    journal->has_begun = true;
    br__journal_add(journal, &(struct br_journal_line){.type = BR_LINE_BEGIN, .key = this_boot()});
    return durably ? br__journal_sync(journal) : br__journal_flush(journal);
}

void br__journal_unlock(struct br_journal *journal) {
    if (!journal->is_open)
        return;
    fail(journal, -EBADF);
    flock(journal->fd, LOCK_UN);
}

void br__journal_release(struct br_journal *journal) {
    if (journal->is_open)
        close(journal->fd);
    br__journal_rewind(journal);
    br__buf_release(&journal->pending);
}
