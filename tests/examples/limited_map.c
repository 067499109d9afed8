/* Works on four orders, two at a time. A failure stops nothing, and results stay in order. */
#include <batchrun.h>

#include <stdio.h>

struct order {
    const char *name;
    int quantity;
    unsigned work_ms;
    struct br_runtime *runtime;
};

static unsigned running, most_running;

static struct br_promise *finish_order(void *value, void *user) {
    (void)value;
    struct order *order = user;
    running--;
    if (order->quantity < 1)
        return br_promise_rejected(order->runtime, br_error_new(BR_SCHEMA, "nothing was ordered"));
    return br_promise_resolved(order->runtime, &order->quantity, NULL);
}

static struct br_promise *start_order(void *item, size_t index, struct br_signal *signal,
                                      void *runtime) {
    (void)index;
    struct order *order = item;
    order->runtime = runtime;
    if (++running > most_running)
        most_running = running;
    return br_promise_then(br_sleep(runtime, order->work_ms, signal), finish_order, order);
}

static void print_results(const struct order *orders, const struct br_results *results) {
    for (size_t i = 0; i < results->count; i++) {
        const struct br_result *result = &results->items[i];
        if (result->error)
            printf("%s: failed: %s\n", orders[i].name, result->error->message);
        else
            printf("%s: %d\n", orders[i].name, *(const int *)result->value);
    }
    printf("at most %u at once\n", most_running);
}

int main(void) {
    struct order orders[] = {
        {.name = "bolts", .quantity = 40, .work_ms = 30},
        {.name = "nuts", .quantity = 0, .work_ms = 5},
        {.name = "washers", .quantity = 12, .work_ms = 10},
        {.name = "screws", .quantity = 7, .work_ms = 1},
    };
    struct br_runtime *runtime;
    struct br_error *err = br_runtime_new(NULL, &runtime);
    if (!err) {
        struct br_array_iterator array;
        struct br_map_options options = {
            .source = br_array_iterator_init(&array, runtime, orders,
                                             sizeof orders / sizeof *orders, sizeof *orders),
            .limit = 2,
            .mode = BR_ALL_SETTLED,
            .start = start_order,
            .user = runtime,
        };
        struct br_promise *all = br_map(runtime, &options);
        err = br_promise_wait(all);
        if (!err)
            print_results(orders, br_promise_value(all));
        br_promise_release(all);
        br_runtime_free(runtime);
    }
    if (!err)
        return 0;
    fprintf(stderr, "%s\n", err->message);
    br_error_free(err);
    return 1;
}
