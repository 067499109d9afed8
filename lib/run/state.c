#include "run/state.h"

#include <stdlib.h>

#include "base/hash.h"
#include "config/config.h"

struct br_run_state *br__run_state_new(struct br_config *config) {
    struct br_run_state *run = malloc(sizeof *run);
    if (!run) {
        br__config_free(config);
        return NULL;
    }
    *run = (struct br_run_state){.shared.refs = 1, .config = config, .budget = BR_BUDGET_INIT};
    br__trace_init(&run->trace);
    return run;
}

struct br_error *br__run_state_add_mirror(struct br_run_state *run) {
    const struct br_config *config = run->config;
    const char *folder = config->sources.naming.save_folder;
    if (!folder)
        return NULL;
    uint64_t job = br__hash_number(config->fingerprint, config->sources.shard.number);
    run->mirror = br__mirror_new(folder, (uint32_t)job, config->dry_run);
    return run->mirror ? NULL : br_error_no_memory();
}

struct br_run_state *br__run_state_ref(struct br_run_state *run) {
    br__shared_ref(&run->shared, 1);
    return run;
}

void br__run_state_release(void *run) {
    struct br_run_state *self = run;
    if (!self || !br__shared_unref(&self->shared, 1))
        return;
    br__journal_release(&self->journal);
    br__mirror_free(self->mirror);
    br__config_free(self->config);
    free(self);
}
