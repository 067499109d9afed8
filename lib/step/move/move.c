/* Sorts settled files into the folders for good and failed ones. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/access.h"
#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "item/entry.h"
#include "step/move/links.h"
#include "step/move/relocate.h"
#include "step/threaded.h"

static bool has_failed(const struct br_item *item) {
    return item->tally ? item->tally->has_failed : item->outcome.error != NULL;
}

static void plan_move(struct br_item *item, const char *to) {
    struct br_buf line = {0};
    br__buf_add_text(&line, "mv -- ");
    br__text_add_shell(&line, item->name);
    br__buf_add_char(&line, ' ');
    br__text_add_shell(&line, to);
    br__item_plan(item, br__buf_text(&line));
    br__buf_release(&line);
}

struct mover {
    struct br_move move;
    struct br_journal *journal;
    const struct br_item *item;
};

static int note_outcome(struct br_journal *journal, const struct br_item *item,
                        const char *moving_to) {
    struct br_outcome outcome = item->outcome;
    outcome.moved = moving_to;
    struct br_buf json = {0};
    br__entry_write(&json, &outcome);
    int status = -ENOMEM;
    if (!json.failed) {
        br__journal_add_outcome(journal, item, moving_to ? BR_MOVING : BR_NOT_MOVED, json.data,
                                json.length);
        status = br__journal_flush_status(journal);
    }
    br__buf_release(&json);
    return status;
}

/* With this line in the journal, a resumed run can tell where the file went. */
static int note_intent(struct br_move *move, const char *to) {
    struct mover *mover = BR_CONTAINER(move, struct mover, move);
    return note_outcome(mover->journal, mover->item, to);
}

/* With these lines in the journal, a new file of the same name is not taken for this one. */
static int note_leaving(struct br_move *move, const char *to) {
    (void)to;
    struct mover *mover = BR_CONTAINER(move, struct mover, move);
    if (has_failed(mover->item))
        return 0;
    br__journal_add_delivery(mover->journal, &mover->item->tally->delivery, BR_DELIVERY_MOVING);
    if (mover->item->has_key)
        br__journal_add_mark(mover->journal, mover->item, BR_GOOD);
    return br__journal_flush_status(mover->journal);
}

static struct br_error *relocate(void *user, const char **to) {
    struct br_move *move = user;
    struct br_error *err = br__relocate(move);
    *to = br__buf_text(move->to);
    return err;
}

static struct br_error *move(const struct br_threaded_work *work, struct br_item *item,
                             const char *folder, struct br_worker *worker) {
    struct br_journal *journal = &work->run->journal;
    bool dry_run = ((const struct br_move_settings *)work->settings)->dry_run;
    struct br_buf to = {0};
    br__buf_add_text(&to, folder);
    br__path_add(&to, item->name + item->relative);
    struct mover mover = {{.from = item->name,
                           .relative = item->relative,
                           .to = &to,
                           .pretend = dry_run,
                           .worker = worker,
                           .intend = item->has_key ? note_intent : NULL},
                          journal,
                          item};
    if (item->tally)
        mover.move.intend = note_leaving;
    struct br_error *err = br__buf_error(&to);
    if (!err && dry_run)
        err = br__relocate(&mover.move);
    else if (!err)
        err = br__links_move(work->state, item->name, worker, relocate, &mover.move);
    if (!err && dry_run)
        plan_move(item, br__buf_text(&to));
    else if (!err)
        br__item_set_text(item, &item->outcome.moved, br__buf_take(&to));
    br__buf_release(&to);
    /* Journal the outcome now, so that a resumed run repeats only the move. */
    if (err && item->has_key && !item->tally && note_outcome(journal, item, NULL) == 0)
        item->has_key = false;
    return br_error_wrap(err, "cannot move it to '%s'", folder);
}

/* The file may be a link whose target this run is moving, perhaps to another file system. */
static struct br_error *check_still(struct br_links *links, const struct br_item *item) {
    struct br_stamp stamp = br__stamp_at(item->name);
    if (br__stamp_equal(&stamp, &item->stamp))
        return NULL;
    br__links_wait(links);
    stamp = item->stamp;
    struct stat status;
    if (lstat(item->name, &status) == 0 && S_ISLNK(status.st_mode) &&
        stat(item->name, &status) == 0 && status.st_dev != stamp.device) {
        stamp.device = status.st_dev;
        stamp.inode = status.st_ino;
    }
    return br__file_check_still(item->name, &stamp);
}

static void work_on(const struct br_threaded_work *work, struct br_item *item,
                    struct br_worker *worker) {
    const struct br_move_settings *settings = work->settings;
    if (br__failure_is_open(item->outcome.error, item->outcome.status))
        return;
    bool was_read = item->stamp.inode;
    struct br_error *err = was_read ? check_still(work->state, item) : br__file_probe(item->name);
    if (!err) {
        const char *folder = has_failed(item) ? settings->failed : settings->good;
        br__item_fail(item, move(work, item, folder, worker));
    } else if (was_read) {
        br__item_overrule(item, err);
    } else {
        br_error_free(err); /* a folder or a pipe, which has failed as such already */
    }
}

static bool wants(const void *settings, const struct br_item *item) {
    const struct br_move_settings *move = settings;
    return (item->kind == BR_ITEM_FILE || item->tally) && !item->outcome.moved &&
           (has_failed(item) ? move->failed : move->good);
}

/* A file that only its folder kept private must not become public by being sorted. */
static int create_folder(const struct br_move_settings *settings, const char *folder) {
    struct br_readers readers = {0};
    for (size_t i = 0; i < settings->sources.count; i++)
        if (S_ISDIR(settings->sources.all[i].mode))
            br__readers_narrow(&readers, settings->sources.all[i].name);
    int status = br__fs_make_folders(folder);
    if (status || readers.circle == BR_READERS_ALL)
        return status;
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return -errno;
    struct stat usual;
    if (fstat(fd, &usual) == 0)
        br__readers_apply(&readers, fd, usual.st_mode);
    close(fd);
    return 0;
}

static int check_folder(const char *folder) {
    struct stat found;
    if (stat(folder, &found) < 0 || access(folder, W_OK) < 0)
        return -errno;
    return S_ISDIR(found.st_mode) ? 0 : -ENOTDIR;
}

static struct br_error *prepare_folder(const struct br_move_settings *settings,
                                       const char *folder) {
    if (!folder || settings->dry_run)
        return NULL;
    int status = access(folder, F_OK) == 0 ? 0 : create_folder(settings, folder);
    if (!status)
        status = check_folder(folder);
    return br_error_wrap(status ? br__error_system(BR_WRITE, status) : NULL,
                         "cannot move files to '%s'", folder);
}

static struct br_error *open_step(struct br_step_host *host, const void *settings, unsigned limit,
                                  struct br_step **out) {
    const struct br_move_settings *move = settings;
    struct br_error *err = prepare_folder(move, move->good);
    if (!err)
        err = prepare_folder(move, move->failed);
    if (err)
        return err;
    const struct br_threaded_work work = {.name = "move",
                                          .work_on = work_on,
                                          .settings = move,
                                          .state = br__links_new(move),
                                          .free_state = br__links_free,
                                          .after_verdict = true};
    return work.state ? br__threaded_step_open(host, limit, &work, out) : br_error_no_memory();
}

const struct br_step_kind br__move_step = {.wants = wants,
                                           .open = open_step,
                                           .least_limit = 4,
                                           .after_verdict = true,
                                           .scales_with_cpus = true,
                                           .has_thread_per_slot = true,
                                           .descriptors = 2};
