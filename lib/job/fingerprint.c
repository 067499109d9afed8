#include "job/fingerprint.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/path.h"
#include "http/url.h"
#include "item/identity.h"

static uint64_t hash_strings(uint64_t hash, const struct br_strings *strings) {
    for (size_t i = 0; i < strings->count; i++)
        hash = br__hash_text(hash, strings->items[i]);
    return br__hash_number(hash, strings->count);
}

/* Of the path with its links resolved or, with `name_only`, of just its last part. 0 when out of
 * memory. */
static uint64_t hash_place(uint64_t hash, const char *path, bool name_only) {
    struct br_buf url = {0};
    bool is_local = path && !br__url_has_scheme(path) && strcmp(path, "-") != 0;
    char *resolved = is_local ? br__path_resolve(path) : NULL;
    if (is_local && !resolved && errno == ENOMEM)
        return 0;
    if (path && !resolved)
        br__url_add_identity(&url, path);
    hash = br__hash_text(hash, !resolved   ? br__buf_text(&url)
                               : name_only ? br__path_base(resolved)
                                           : resolved);
    hash = url.failed ? 0 : hash;
    br__buf_release(&url);
    free(resolved);
    return hash;
}

static uint64_t hash_action(const struct br_job_options *options, unsigned shards) {
    uint64_t hash = hash_strings(shards, &options->command);
    hash = br__hash_text(hash, options->shell);
    hash = br__hash_text(hash, options->method);
    hash = options->idempotency_key ? br__hash_number(hash, true) : hash;
    hash = hash_place(hash, options->post, false);
    return hash ? br__hash_number(hash, options->records) : 0;
}

uint64_t br__fingerprint_action(const struct br_plan *plan, unsigned shards) {
    const struct br_job_options *options = &plan->options;
    uint64_t hash = hash_action(options, shards);
    if (!hash || !(hash = hash_place(hash, options->save, false)))
        return 0;
    /* Files of one folder are known in another way than others, and would be sent again. */
    return options->post && !options->records ? br__hash_number(hash, plan->has_one_folder) : hash;
}

static uint64_t hash_content(uint64_t hash, const char *path) {
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    /* A pipe cannot be read again, so it never counts as the same. */
    if (!file)
        return br__hash_number(hash, arc4random());
    char block[65536];
    for (size_t count; (count = fread(block, 1, sizeof block, file));)
        hash = XXH3_64bits_withSeed(block, count, hash);
    fclose(file);
    return hash;
}

uint64_t br__fingerprint_checks(const struct br_plan *plan) {
    const struct br_job_options *options = &plan->options;
    const struct br_read_options *read = &options->read;
    const char *const texts[] = {read->format, read->encoding, options->hash, options->accept,
                                 options->at};
    const uint64_t numbers[] = {
        plan->checks_files,       plan->checks_bodies, options->checksums != NULL,
        options->no_format_check, read->max_size,      (uint8_t)read->delimiter,
        (uint8_t)read->decimal,   read->no_header,     read->header_line};
    uint64_t hash = 0;
    for (size_t i = 0; i < BR_COUNT(numbers); i++)
        hash = br__hash_number(hash, numbers[i]);
    for (size_t i = 0; i < BR_COUNT(texts); i++)
        hash = br__hash_text(hash, texts[i]);
    for (size_t i = 0; i < plan->schemas.rules.count; i++)
        hash = br__hash_text(hash, br__glob_text(&plan->schemas.rules.all[i].glob));
    if (plan->formats.rules.with_glob)
        hash = hash_strings(hash, &options->formats);
    for (size_t i = 0; br__schemas_file(&plan->schemas, i); i++)
        hash = hash_content(hash, br__schemas_file(&plan->schemas, i));
    return hash;
}

/* Resolving takes a system call for each part of a path, and only a link gives a file another name.
 */
static uint64_t hash_source_name(uint64_t hash, const struct br_named *source) {
    return S_ISREG(source->mode) && !source->is_link
               ? br__hash_text(hash, br__path_base(source->name))
               : hash_place(hash, source->name, true);
}

uint64_t br__fingerprint_job(const struct br_plan *plan) {
    const struct br_job_options *options = &plan->options;
    uint64_t hash =
        br__hash_number(hash_action(options, options->shard.count), br__fingerprint_checks(plan));
    hash = hash_place(hash, options->save, true);
    hash = hash_strings(hash_strings(hash, &options->include), &options->exclude);
    for (size_t i = 0; i < options->lists.count; i++)
        hash = hash_place(
            hash, br__path_is_pipe(options->lists.items[i]) ? "-" : options->lists.items[i], true);
    /* What a shell glob finds changes as other shards move their files away. */
    for (size_t i = 0; !options->move_good && !options->move_failed && i < options->sources.count;
         i++)
        hash = hash_source_name(hash, &plan->sources[i]);
    return hash;
}

uint64_t br__fingerprint_sources(const struct br_plan *plan) {
    const struct br_strings *const all[] = {&plan->options.sources, &plan->options.lists};
    uint64_t hash = 0;
    for (size_t kind = 0; kind < BR_COUNT(all); kind++) {
        for (size_t i = 0; i < all[kind]->count; i++) {
            const char *name = all[kind]->items[i];
            struct stat status;
            bool is_pipe = br__path_is_pipe(name);
            if (!(hash = hash_place(hash, is_pipe ? "-" : name, false)))
                return 0;
            struct br_stamp stamp =
                !is_pipe && stat(name, &status) == 0 ? br__stamp_of(&status) : (struct br_stamp){0};
            hash = br__hash_number(hash, br__identity_version(&stamp, 0));
        }
    }
    return hash;
}
