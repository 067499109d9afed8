/* Which steps a job has. This is the only place that knows them all. */
#include "http/url.h"
#include "job/pipeline.h"

static void add(struct br_route *route, const struct br_step_kind *kind, const void *settings) {
    route->steps[route->count++] = (struct br_route_step){kind, settings};
}

static bool may_have_urls(const struct br_source_settings *sources) {
    for (size_t i = 0; i < sources->named.count; i++)
        if (br__url_has_scheme(sources->named.all[i].name))
            return true;
    return sources->lists.count;
}

static void add_fetching(struct br_route *route, const struct br_config *config) {
    bool saves = config->action == BR_ACTION_SAVE;
    if (saves)
        add(route, &br__look_up_step, &config->save);
    add(route, &br__fetch_step, &config->fetch);
    if (saves)
        add(route, &br__receive_step, &config->save);
}

static void add_reading(struct br_route *route, const struct br_config *config) {
    const struct br_check_settings *check = &config->check;
    if (config->sources.cuts_records) {
        add(route, &br__record_check_step, check);
        if (config->action == BR_ACTION_SAVE)
            add_fetching(route, config);
        return;
    }
    bool takes_content = config->action == BR_ACTION_CHECK || config->action == BR_ACTION_SAVE;
    if (takes_content && may_have_urls(&config->sources))
        add_fetching(route, config);
    if (check->reads_files || check->checksum_list || check->shown_hash < BR_HASH_COUNT)
        add(route, &br__check_step, check);
    if (config->reader.key.count)
        add(route, &br__key_step, NULL);
}

static void add_own_code(struct br_route *route, const struct br_config *config) {
    if (config->command.is_worker)
        add(route, &br__worker_step, &config->code);
    if (config->code.function.run)
        add(route, &br__function_step, &config->code);
}

static void add_action(struct br_route *route, const struct br_config *config) {
    switch (config->action) {
    case BR_ACTION_CHECK:
        if (config->post.url)
            add(route, &br__get_step, &config->post);
        break;
    case BR_ACTION_SAVE:
        add(route, &br__save_step, &config->save);
        break;
    case BR_ACTION_COMMAND:
        if (!config->command.is_worker && !config->code.function.run)
            add(route, &br__command_step, &config->code);
        break;
    case BR_ACTION_POST:
        if (config->reshape.body || config->reshape.form.count)
            add(route, &br__reshape_step, &config->reshape);
        /* What a PUT or DELETE without a key may have done does not matter to the next run. */
        if ((!config->journal.policy.overwrites || config->journal.key_fields) && !config->dry_run)
            add(route, &br__reserve_step, &config->groups);
        add(route, &br__post_step, &config->post);
        break;
    }
}

struct br_route br__route_for(const struct br_config *config) {
    struct br_route route = {.has_one_winner = br__config_has_one_winner(config)};
    if (config->sources.are_reports)
        return route;
    /* Files claim their outputs while they are still in order. Records need their fields first. */
    if (config->command.output && !config->sources.cuts_records)
        add(&route, &br__output_names_step, &config->command);
    add_reading(&route, config);
    if (config->command.output && config->sources.cuts_records)
        add(&route, &br__output_names_step, &config->command);
    add_own_code(&route, config);
    add_action(&route, config);
    if (config->move.good || config->move.failed)
        add(&route, &br__move_step, &config->move);
    return route;
}
