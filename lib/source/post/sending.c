#include "source/post/sending.h"

#include <stdlib.h>

#include "http/url.h"
#include "source/post/digest_task.h"

/* A file whose digest takes longer is set aside, and those after it go first. */
enum { PATIENCE_MS = 50, MOST_SLOW_FILES = 4 };

struct br_error *br__sending_describe(struct br_intake *intake, const char *path,
                                      const struct br_stamp *stamp, struct br_delivery *delivery) {
    if (!intake->root)
        intake->root = br__places_source_id(&intake->places, intake->root_name);
    *delivery = (struct br_delivery){
        .source = br__places_source_id(&intake->places, path), .root = intake->root, .name = path};
    if (stamp->inode) {
        delivery->stamp = br__identity_version(stamp, 0);
        delivery->exact_stamp =
            br__hash_number(delivery->stamp ^ stamp->inode, (uint64_t)stamp->changed_ns);
    } else if (!br__url_has_scheme(path)) {
        /* What comes through a pipe has been written anew. */
        arc4random_buf(&delivery->stamp, sizeof delivery->stamp);
    }
    return delivery->source && delivery->root ? NULL : br_error_no_memory();
}

struct br_error *br__sending_add(struct br_intake *intake, const struct br_candidate *candidate) {
    struct br_item *item = candidate->item;
    const struct br_journal_entry *carried = NULL;
    struct br_error *err =
        item->outcome.error ? NULL : br__sender_decide(&intake->sender, candidate, &carried);
    if (!err)
        return br__intake_put_known(intake, item, carried);
    br__item_free(item);
    return err;
}

/* It is reported only if that fails, or if no source is going to report it. */
struct br_error *br__sending_confirm(struct br_intake *intake, const struct br_candidate *candidate,
                                     const struct br_delivery *file) {
    struct br_item *item = candidate->item;
    const struct br_source_settings *settings = intake->settings;
    if (!item->outcome.error)
        br__item_fail(item, br__sender_confirm(&intake->sender, candidate, file));
    if (!item->outcome.error && (settings->named.count || settings->lists.count)) {
        intake->next_index--;
        br__item_free(item);
        return NULL;
    }
    item->carried = !item->outcome.error;
    return br__intake_put(intake, item);
}

static struct br_error *begin_delivery(struct br_sender *sender, const struct br_delivery *file,
                                       const struct br_identity *identity) {
    struct br_error *err = br__sender_open(sender, file);
    if (!err)
        br__sender_look(sender, identity);
    return err ? err : br__sender_begin(sender);
}

struct whole_file {
    struct br_item *item;
    struct br_delivery delivery;
    struct br_digest_task *task; /* NULL if it needs none */
};

/* Takes the file, and adds it unless there is an error. */
static struct br_error *finish_file(struct br_intake *intake, struct whole_file *file,
                                    struct br_error *err) {
    struct br_item *item = file->item;
    if (file->task)
        br__item_fail(item, br__digest_task_end(&intake->idle_digest_task, file->task,
                                                &file->delivery.digest));
    uint64_t digest = file->delivery.digest;
    struct br_candidate candidate = {
        .item = item,
        .identity = {.text = digest, .values = digest, .loose = digest},
        .old_key = item->key};
    br__filled_address_add(&candidate.identity, intake->settings, 0, item);
    if (!err && intake->is_confirming)
        return br__sending_confirm(intake, &candidate, &file->delivery);
    if (!err && !item->outcome.error)
        err = begin_delivery(&intake->sender, &file->delivery, &candidate.identity);
    if (!err)
        return br__sending_add(intake, &candidate);
    br__item_free(item);
    return err;
}

/* Adds those whose digests are ready. After an error it gives up on all. */
static struct br_error *finish_ready_files(struct br_intake *intake, struct br_error *err) {
    struct whole_file *files = (void *)intake->slow_files.data;
    size_t kept = 0;
    for (size_t i = 0; i < intake->slow_files.length / sizeof *files; i++) {
        if (err || br__digest_task_wait(files[i].task, 0))
            err = finish_file(intake, &files[i], err);
        else
            files[kept++] = files[i];
    }
    intake->slow_files.length = kept * sizeof *files;
    return err;
}

/* Until no more than `allowed` are left. The first may never be ready, so all are looked at. */
static struct br_error *finish_slow_files(struct br_intake *intake, size_t allowed,
                                          struct br_error *err) {
    for (;;) {
        err = finish_ready_files(intake, err);
        const struct whole_file *files = (void *)intake->slow_files.data;
        if (intake->slow_files.length <= allowed * sizeof *files)
            return err;
        if (!err)
            err = br__intake_flush(intake);
        if (!err && !br__digest_task_wait(files[0].task, PATIENCE_MS))
            err = br_worker_check(intake->worker);
    }
}

struct br_error *br__sending_end(struct br_intake *intake, struct br_error *err) {
    err = finish_slow_files(intake, 0, err);
    br__digest_task_free(intake->idle_digest_task);
    intake->idle_digest_task = NULL;
    return err;
}

/* A file that nothing has touched since the last time need not be read for its digest. */
static struct br_error *start_digest(struct br_intake *intake, struct whole_file *file) {
    struct br_item *item = file->item;
    item->stamp = br__stamp_at(item->name);
    struct br_error *err = br__sending_describe(intake, item->name, &item->stamp, &file->delivery);
    if (err || intake->is_confirming)
        return err;
    const struct br_delivery *last = br__sender_last(&intake->sender, &file->delivery);
    if (last && last->exact_stamp == file->delivery.exact_stamp) {
        file->delivery.digest = last->digest;
        return NULL;
    }
    file->task =
        br__digest_task_start(&intake->idle_digest_task, item, intake->settings->timeout_ms);
    return file->task ? NULL : br_error_no_memory();
}

struct br_error *br__sending_add_file(struct br_intake *intake, struct br_item *item) {
    struct whole_file file = {.item = item};
    if (!item->outcome.error)
        br__item_fail(item, start_digest(intake, &file));
    size_t allowed = intake->run->journal.settings->keeps_order ? 0 : MOST_SLOW_FILES;
    if (!file.task || br__digest_task_wait(file.task, PATIENCE_MS))
        return finish_slow_files(intake, allowed, finish_file(intake, &file, NULL));
    br__buf_add(&intake->slow_files, &file, sizeof file);
    if (intake->slow_files.failed)
        return finish_file(intake, &file, br_error_no_memory());
    return finish_slow_files(intake, allowed, br__intake_flush(intake));
}
