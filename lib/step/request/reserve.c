#include "step/request/reserve.h"

#define ITEM sizeof(struct br_item *)

static struct br_error *sync_journal(struct br_worker *worker, void *user, void **value) {
    (void)worker, (void)value;
    return br__journal_sync(&((struct br_plan *)user)->journal);
}

static void drop_all(struct br_reserve *reserve, struct br_buf *list) {
    struct br_buf taken = *list;
    *list = (struct br_buf){0};
    for (size_t i = 0; i < taken.length / ITEM; i++)
        reserve->host->drop(reserve->host, ((struct br_item **)(void *)taken.data)[i]);
    br__buf_release(&taken);
}

static br_settled_fn on_synced;

static void reserve_more(struct br_reserve *reserve) {
    size_t ahead = BR_MAX(reserve->least, BR_MAX(reserve->begun_now, reserve->begun_before));
    if (reserve->syncing.length || !reserve->waiting.length || reserve->unbegun > ahead / 2)
        return;
    struct br_plan *plan = reserve->host->plan;
    struct br_buf *waiting = &reserve->waiting;
    size_t bytes = BR_MIN((ahead - reserve->unbegun) * ITEM, waiting->length);
    br__buf_add(&reserve->syncing, waiting->data, bytes);
    if (reserve->syncing.failed) {
        reserve->host->fail(reserve->host, br_error_no_memory());
        return;
    }
    memmove(waiting->data, waiting->data + bytes, waiting->length -= bytes);
    struct br_item **items = (void *)reserve->syncing.data;
    for (size_t i = 0; i < bytes / ITEM; i++)
        br__journal_add_mark(&plan->journal, items[i], BR_LINE_RESERVED);
    const struct br_call call = {.run = sync_journal,
                                 .release = br__plan_release,
                                 .signal = br_pool_stopping(reserve->host->pool),
                                 .user = br__plan_ref(plan)};
    br_promise_await(br_workers_call(reserve->thread, &call), &reserve->waiter, on_synced, reserve);
}

static void on_synced(struct br_promise *settled, void *user) {
    struct br_reserve *reserve = user;
    const struct br_error *error = br_promise_error(settled);
    if (error) {
        reserve->host->fail(reserve->host,
                            error->code == BR_CANCELLED ? NULL : br_error_ref(error));
        drop_all(reserve, &reserve->syncing);
        return;
    }
    reserve->unbegun += reserve->syncing.length / ITEM;
    reserve->host->hand_on(reserve->host, reserve->next, reserve->take,
                           (void *)reserve->syncing.data, reserve->syncing.length / ITEM);
    reserve->syncing.length = 0;
    reserve_more(reserve);
}

static void on_stopping(const struct br_error *reason, void *user) {
    (void)reason;
    drop_all(user, &((struct br_reserve *)user)->waiting);
}

void br__reserve_take(struct br_reserve *reserve, struct br_item **items, size_t count) {
    struct br_step_host *host = reserve->host;
    if (!br__buf_reserve(&reserve->waiting, count * ITEM))
        host->fail(host, br_error_no_memory());
    if (!br_signal_reason(br_pool_stopping(host->pool))) {
        br__buf_add(&reserve->waiting, items, count * ITEM);
        reserve_more(reserve);
        return;
    }
    for (size_t i = 0; i < count; i++)
        host->drop(host, items[i]);
}

void br__reserve_used(struct br_reserve *reserve) {
    uint64_t second = uv_now(br_runtime_loop(reserve->host->runtime)) / 1000;
    if (second != reserve->second) {
        reserve->begun_before = second == reserve->second + 1 ? reserve->begun_now : 0;
        reserve->begun_now = 0;
        reserve->second = second;
    }
    reserve->begun_now++;
    reserve->unbegun--;
    reserve_more(reserve);
}

struct br_error *br__reserve_open(struct br_reserve *reserve, struct br_step_host *host,
                                  unsigned limit, struct br_step *next) {
    *reserve = (struct br_reserve){
        .host = host, .next = next, .take = next->take, .least = 2 * (size_t)limit};
    br_signal_listen(br_pool_stopping(host->pool), &reserve->stopping, on_stopping, reserve);
    return br_workers_new(host->runtime, &(struct br_workers_options){0}, &reserve->thread);
}

void br__reserve_release(struct br_reserve *reserve) {
    br_listener_stop(&reserve->stopping);
    br_workers_free(reserve->thread);
    br__buf_release(&reserve->waiting);
    br__buf_release(&reserve->syncing);
}
