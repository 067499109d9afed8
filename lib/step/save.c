/* Puts a body that has passed its checks under its name, whole or not at all. */
#include <unistd.h>

#include "base/error.h"
#include "item/filenames.h"
#include "step/threaded.h"

static struct br_error *save(struct br_body *body, const char *path, struct br_worker *worker) {
    struct br_error *err = br__body_sync(body);
    /* If the item has been given up meanwhile, its file must not appear after all. */
    if (err || (err = br_worker_check(worker)))
        return err;
    return br_error_wrap(br__body_move(body, path), "cannot save it as '%s'", path);
}

static void work_on(const struct br_threaded_work *work, struct br_item *item,
                    struct br_worker *worker) {
    const struct br_save_settings *settings = work->settings;
    struct br_body *body = item->body;
    if (settings->saves_one && body->store->has_won) {
        br__item_fail(item, br_error_new(BR_CANCELLED, "another item finished first"));
        return;
    }
    struct br_buf path = {0};
    br__filename_add_path(&path, settings->folder, item);
    br__item_fail(item,
                  path.failed ? br_error_no_memory() : save(body, br__buf_text(&path), worker));
    if (!item->outcome.error) {
        body->store->has_won = true;
        br__item_set_text(item, &item->outcome.saved, br__buf_take(&path));
    }
    br__buf_release(&path);
}

static bool wants(const void *settings, const struct br_item *item) {
    (void)settings;
    return item->body && !item->outcome.error;
}

static struct br_error *prepare_folder(const char *folder) {
    int status = br__fs_make_folders(folder), fd = -1;
    struct br_error *err =
        status ? br__error_system(BR_WRITE, status) : br__fs_create_unlinked(folder, &fd);
    if (fd >= 0)
        close(fd);
    return br_error_wrap(err, "cannot save to '%s'", folder);
}

static struct br_error *open_step(struct br_step_host *host, const void *settings, unsigned limit,
                                  struct br_step **out) {
    const struct br_save_settings *save = settings;
    const struct br_threaded_work work = {
        .name = "save", .work_on = work_on, .settings = save, .timeout_ms = save->timeout_ms};
    struct br_error *err = save->dry_run ? NULL : prepare_folder(save->folder);
    if (err)
        return err;
    /* Mirrors are saved one at a time, so that the first has won before the second is looked at. */
    return br__threaded_step_open(host, save->saves_one ? 1 : limit, &work, out);
}

const struct br_step_kind br__save_step = {.wants = wants,
                                           .open = open_step,
                                           .least_limit = 8,
                                           .has_thread_per_slot = true,
                                           .descriptors = 1};
