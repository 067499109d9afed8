#include "step/command/launcher.h"

enum { READER_GRACE_MS = 3000 }; /* after an interruption, before a stalled reader is given up */

/* Output that cannot be printed is lost for every item, so it ends the run. */
static struct br_promise *on_print_error(const struct br_error *error, void *user) {
    struct br_step_host *host = user;
    host->fail(host, br_error_ref(error));
    return br_promise_rejected(host->runtime, br_error_ref(error));
}

struct br_promise *br__launcher_print(struct br_launcher *launcher, uint64_t order,
                                      struct br_capture *output) {
    struct br_capture none[2] = {0};
    return br_promise_catch(br__printer_put(launcher->printer, order, output ? output : none),
                            on_print_error, launcher->host);
}

const struct br_error *br__launcher_why_cancelled(const struct br_launcher *launcher) {
    return br_signal_reason(br_pool_cancelling(launcher->host->pool));
}

static void give_up(void *user) {
    br_signal_abort(((struct br_launcher *)user)->give_up,
                    br_error_new(BR_CANCELLED, "its output was not read in time"));
}

static void on_cancel(const struct br_error *reason, void *user) {
    (void)reason;
    br__spawner_stop(&((struct br_launcher *)user)->spawner);
}

static void on_interrupt(const struct br_error *reason, void *user) {
    (void)reason;
    br_timer_start(((struct br_launcher *)user)->give_up_timer, READER_GRACE_MS, 0);
}

static void on_hurry(const struct br_error *reason, void *user) {
    (void)reason;
    br__spawner_hurry(&((struct br_launcher *)user)->spawner);
    give_up(user);
}

struct br_error *br__launcher_open(struct br_launcher *launcher, struct br_step_host *host,
                                   const struct br_command_settings *settings) {
    *launcher = (struct br_launcher){
        .host = host,
        .give_up = br_signal_new(host->runtime),
        .give_up_timer = br_timer_new(host->runtime, give_up, launcher),
    };
    struct br_error *err =
        br__spawner_open(&launcher->spawner, settings->timeout_ms, settings->spool_folder);
    if (!err && !(launcher->give_up && launcher->give_up_timer))
        err = br_error_no_memory();
    if (!err)
        err = br__command_template_prepare(&launcher->template, settings, &host->run->trace);
    if (!err)
        err = br__printer_new(host, settings, launcher->give_up, &launcher->printer);
    br_signal_listen(br_pool_cancelling(host->pool), &launcher->on_cancel, on_cancel, launcher);
    br_signal_listen(host->interrupted, &launcher->on_interrupt, on_interrupt, launcher);
    br_signal_listen(host->hurry, &launcher->on_hurry, on_hurry, launcher);
    return err;
}

void br__launcher_close(struct br_launcher *launcher) {
    br_listener_stop(&launcher->on_cancel);
    br_listener_stop(&launcher->on_interrupt);
    br_listener_stop(&launcher->on_hurry);
    br_timer_free(launcher->give_up_timer);
    br_signal_release(launcher->give_up);
    br__printer_free(launcher->printer);
    br__spawner_close(&launcher->spawner);
    br__command_template_release(&launcher->template);
}
