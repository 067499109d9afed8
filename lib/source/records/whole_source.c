#include "source/records/whole_source.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "source/post/sending.h"
#include "source/records/records.h"

static void note_break(struct br_source_tally *tally, const struct br_error *cause) {
    if (tally && cause) {
        tally->source_failed = true;
        tally->source_must_stay |= br__failure_is_open(cause, 0);
    }
}

struct br_error *br__whole_source_add_break(struct br_whole_source *source, const char *name,
                                            struct br_error *cause) {
    if (source->is_looking) {
        source->first_break = br__error_first(source->first_break, cause);
        return NULL;
    }
    note_break(source->tally, cause);
    return br__intake_add_break(source->intake, name, cause);
}

/* A source that breaks off before it has shown all of its last delivery may or may not hold it. */
static struct br_error *look(struct br_whole_source *source) {
    uint64_t first_index = source->intake->next_index;
    source->is_looking = true;
    struct br_error *err = source->read(source);
    err = br__error_first(err, source->first_break);
    source->is_looking = false;
    source->intake->next_index = first_index;
    if (err && !br__sender_has_seen_all(&source->intake->sender))
        return br_error_wrap(err,
                             "nothing was sent, since it cannot be compared with the last time");
    /* The second reading comes to the same fault, after the records before it. */
    br_error_free(err);
    return br_worker_check(source->intake->worker);
}

static struct br_error *begin_delivery(struct br_whole_source *source) {
    struct br_intake *intake = source->intake;
    struct br_delivery delivery;
    struct br_error *err = br__sending_describe(intake, source->path, &source->stamp, &delivery);
    delivery.name = source->name;
    if (!err)
        err = br__sender_open(&intake->sender, &delivery);
    source->is_read_first |= !br__sender_has_seen_all(&intake->sender);
    if (!err && source->is_read_first)
        err = look(source);
    if (!err && !(err = br__sender_begin(&intake->sender)))
        source->tally->delivery = intake->sender.delivery;
    return err;
}

/* Each file that --move-good takes leaves a new salt for its name, so the next has new records. */
static struct br_error *find_salt(struct br_whole_source *source) {
    struct br_intake *intake = source->intake;
    const char *place = br__places_find(&intake->places, source->path);
    const struct br_journal_entry *entry =
        place ? br__index_see(&intake->run->journal.index, br__key_of_text(place)) : NULL;
    if (!entry)
        return br_error_no_memory();
    source->file_key = entry->key;
    source->salt = entry->version;
    return NULL;
}

static struct br_error *add_end(struct br_whole_source *source) {
    struct br_intake *intake = source->intake;
    struct br_item *end = br__item_new(BR_ITEM_SOURCE_END, source->name, strlen(source->name));
    if (!end)
        return br_error_no_memory();
    end->tally = br__source_tally_ref(source->tally);
    end->carried = end->counted = true;
    end->relative = source->relative;
    end->stamp = source->stamp;
    end->key = source->file_key;
    end->has_key = source->file_key.high;
    arc4random_buf(&end->salt, sizeof end->salt);
    /* It is reported if it cannot be moved. */
    if (intake->settings->moves)
        end->outcome.index = intake->next_index++;
    return br__intake_put(intake, end);
}

static struct br_error *read_and_tally(struct br_whole_source *source) {
    struct br_intake *intake = source->intake;
    struct br_error *err = NULL;
    if (intake->settings->sends)
        err = begin_delivery(source);
    else if (intake->run->journal.path && source->stamp.inode)
        err = find_salt(source);
    if (err)
        return err;
    err = source->read(source);
    note_break(source->tally, err);
    return br__error_first(err, add_end(source));
}

static bool is_for_other_shard(const struct br_whole_source *source) {
    const struct br_intake *intake = source->intake;
    return intake->run->journal.shard_rule == BR_SHARD_BY_FILE && !intake->is_confirming &&
           !br__intake_owns(intake, br__key_of_text(source->name + source->relative).low);
}

struct br_error *br__whole_source_read(struct br_whole_source *source) {
    struct br_intake *intake = source->intake;
    const struct br_source_settings *settings = intake->settings;
    if (is_for_other_shard(source))
        return NULL;
    if (!settings->keys_span_sources)
        br__key_set_release(&intake->used_keys);
    if (intake->only_counts || intake->is_confirming || !(settings->sends || settings->moves))
        return source->read(source);
    source->tally = br__source_tally_new();
    struct br_error *err = source->tally ? read_and_tally(source) : br_error_no_memory();
    br__source_tally_release(source->tally);
    return err;
}

struct file_source {
    struct br_whole_source whole;
    struct br_file file;
    struct br_error *spool_error;
};

/* A pipe can be read only once, so its content is put aside and read from there. */
static struct br_error *spool(struct br_file *file, const char *folder) {
    int fd;
    struct br_error *err = br__fs_create_unlinked(folder, &fd);
    if (err)
        return err;
    char block[65536];
    int status = 0;
    for (size_t got;
         !status && !(err = file->stream.read(&file->stream, block, sizeof block, &got)) && got;)
        status = br__fs_write(fd, block, got);
    struct br_worker *worker = file->worker;
    br__file_close(file);
    br__file_borrow(file, fd, 0);
    file->worker = worker;
    file->owns_fd = true;
    struct stat spooled;
    if (fstat(fd, &spooled) == 0)
        file->stamp = br__stamp_of(&spooled);
    if (status)
        return br_error_wrap(br__error_system(BR_WRITE, status), "cannot put its content aside");
    return err;
}

static struct br_error *read_file(struct br_whole_source *whole) {
    struct file_source *source = BR_CONTAINER(whole, struct file_source, whole);
    if (whole->is_looking && !source->file.seekable)
        source->spool_error = spool(&source->file, whole->intake->settings->spool_folder);
    if (source->spool_error)
        return br_error_ref(source->spool_error);
    struct br_file file = source->file;
    struct br_content content = {
        .path = {.given = whole->path, .below = whole->path + whole->relative}};
    struct br_record_source records = {.whole = whole, .name = whole->name};
    struct br_error *err = br__records_add(&records, &content, &file);
    return br__error_first(br__file_check_unchanged(&file), err);
}

struct br_error *br__records_of_file(struct br_intake *intake, const char *path, size_t relative,
                                     br_open_fn *open_file) {
    struct file_source source = {
        .whole = {
            .intake = intake, .path = path, .name = path, .relative = relative, .read = read_file}};
    /* That shard may have moved it since the folder was listed. */
    if (is_for_other_shard(&source.whole))
        return NULL;
    struct br_error *err = open_file(&source.file, path, intake->worker);
    if (source.file.seekable)
        source.whole.stamp = source.file.stamp;
    if (!err)
        err = br__whole_source_read(&source.whole);
    br_error_free(source.spool_error);
    br__file_close(&source.file);
    return err;
}
