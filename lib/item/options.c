#include "item/options.h"

#include "base/common.h"

struct br_error *br__options_check(const struct br_job_options *options) {
    bool runs = options->command.count || options->shell;
    bool moves = options->move_good || options->move_failed;
    bool reads = options->check || options->schemas.count || options->checksums || options->hash ||
                 options->records;
    const struct {
        bool is_wrong;
        const char *message;
    } rules[] = {
        {options->command.count && options->shell,
         "give either --shell or a command after '--', not both"},
        {options->save && runs,
         "with a command, URLs are not fetched; --save them in a run of their own"},
        {options->read.no_header && options->read.header_line,
         "--no-header and --header-line contradict each other"},
        {options->resume && options->restart, "--resume and --restart contradict each other"},
        {options->shard.number > options->shard.count || options->shard.count > BR_MAX_SHARDS,
         "--shard I/N needs an I of at most N, and an N of at most 1000000"},
        {options->merge &&
             (runs || moves || reads || options->save || options->post || options->resume ||
              options->journal || options->shard.count || options->lists.count),
         "--merge only joins reports: give it their names and the outputs"},
        {options->merge && !options->sources.count, "--merge needs the reports to join"},
    };
    for (size_t i = 0; i < BR_COUNT(rules); i++)
        if (rules[i].is_wrong)
            return br_error_new(BR_USAGE, "%s", rules[i].message);
    return NULL;
}
