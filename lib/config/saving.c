/* What the options say about the names of downloads, and about saving them. */
#include <errno.h>
#include <stdlib.h>

#include "base/path.h"
#include "config/config.h"

/* A folder that cannot be resolved is in no checksum list. */
static const char *resolved(struct br_config *config, const char *folder) {
    char *path = folder ? br__path_resolve(folder) : NULL;
    const char *copy = br__config_copy(config, path ? path : "");
    config->is_out_of_memory |= !folder || (!path && errno == ENOMEM);
    free(path);
    return copy;
}

void br__config_set_saving(struct br_config *config, const struct br_job_options *options) {
    struct br_naming_settings *naming = &config->sources.naming;
    *naming = (struct br_naming_settings){
        .save_folder = br__config_copy(config, options->save),
        .save_as = br__config_copy(config, options->save_as),
        .record_url = br__config_copy(config, options->get),
        .checksum_list = config->check.checksum_list,
        .manifest = &config->manifest,
        .own = &config->own,
        .are_copies = br__config_has_one_winner(config),
    };
    config->save = (struct br_save_settings){.naming = naming, .dry_run = options->dry_run};
    if (!options->checksums)
        return;
    char *beside_list = br__path_folder(options->checksums);
    naming->listed_in[0] = resolved(config, options->save ? options->save : ".");
    naming->listed_in[1] = resolved(config, beside_list);
    naming->listed_in[2] = resolved(config, ".");
    free(beside_list);
}
