#include "config/notes.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/draft.h"
#include "base/hash.h"
#include "base/path.h"
#include "config/config.h"
#include "http/url.h"

#define FIRST_LINE "batchrun journal note 1\n"

/* What a note is about. The letters are hashed into its folder's name. */
enum scope { ONE_FILE = 'f', ONE_FOLDER = 'd', TREE = 't', ELSEWHERE = 'e' };

struct notes {
    const struct br_journal_settings *settings;
    struct br_buf path;
    size_t home_length; /* of the folder that holds them all, at the start of `path` */
    char own_name[24];
    struct br_locator locator;
    struct br_buf last_folder;
    char journal[PATH_MAX]; /* of the note that was read last */

    /* For following them. */
    struct br_config *config;
    struct br_buf others;
    const char *found, *conflict;
    bool is_led_here; /* for the source at hand */
};

static bool open_notes(struct notes *notes) {
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    if (state && *state == '/')
        br__buf_printf(&notes->path, "%s/batchrun/journals", state);
    else if (home && *home == '/')
        br__buf_printf(&notes->path, "%s/.local/state/batchrun/journals", home);
    notes->home_length = notes->path.length;
    const struct br_shard *shard = &notes->settings->sources->shard;
    snprintf(notes->own_name, sizeof notes->own_name, "%u-of-%u",
             shard->count ? shard->number % shard->count : 0, shard->count);
    return notes->home_length;
}

static void close_notes(struct notes *notes) {
    br__buf_release(&notes->path);
    br__buf_release(&notes->last_folder);
    br__buf_release(&notes->others);
    br__locator_release(&notes->locator);
}

/* The folder of the notes about one place, with one for each shard. */
static const char *folder_for(struct notes *notes, enum scope scope, const char *place,
                              size_t length) {
    notes->path.length = notes->home_length;
    br__buf_printf(
        &notes->path, "/%016" PRIx64,
        XXH3_64bits_withSeed(place, length, br__hash_number(notes->settings->destination, scope)));
    return br__buf_text(&notes->path);
}

/* Reads the note `name` in the folder at hand. False unless it leads to a journal that is there. */
static bool read_note(struct notes *notes, const char *name) {
    size_t length = notes->path.length;
    br__path_add(&notes->path, name);
    FILE *file = fopen(br__buf_text(&notes->path), "re");
    notes->path.length = length;
    if (!file)
        return false;
    bool is_note = fgets(notes->journal, sizeof notes->journal, file) &&
                   strcmp(notes->journal, FIRST_LINE) == 0;
    notes->journal[is_note ? fread(notes->journal, 1, sizeof notes->journal - 1, file) : 0] = '\0';
    fclose(file);
    return access(notes->journal, F_OK) == 0;
}

typedef void visit_fn(struct notes *notes, enum scope scope, const char *place, size_t length);

/* Visits what a source lies in, the nearest first. Neighbours in one folder share all but the file.
 */
static void visit_path(struct notes *notes, const struct br_named *source, visit_fn *visit,
                       bool goes_up) {
    bool is_folder = S_ISDIR(source->mode);
    char *resolved = is_folder ? br__path_resolve(source->name) : NULL;
    const char *place = is_folder ? resolved : br__locator_place(&notes->locator, source->name);
    notes->path.failed |= !place;
    if (!place)
        return;
    size_t length = is_folder ? strlen(place) : (size_t)(br__path_base(place) - place) - 1;
    if (!is_folder && goes_up)
        visit(notes, ONE_FILE, place, strlen(place));
    struct br_buf *last = &notes->last_folder;
    bool is_known =
        !is_folder && last->length == length + 1 && memcmp(last->data, place, length) == 0;
    if (!is_known && !notes->is_led_here) {
        br__buf_clear(last);
        br__buf_add(last, place, length + 1);
        visit(notes, ONE_FOLDER, place, length);
        if (is_folder || goes_up)
            visit(notes, TREE, place, length);
        while (goes_up && length) {
            length = (size_t)((const char *)memrchr(place, '/', length) - place);
            visit(notes, TREE, place, length);
        }
    }
    free(resolved);
}

static void visit_source(struct notes *notes, const struct br_named *source, visit_fn *visit,
                         bool goes_up) {
    notes->is_led_here = false;
    if (br__url_has_scheme(source->name)) {
        struct br_buf url = {0};
        br__url_add_without_credentials(&url, source->name);
        const char *text = br__buf_text(&url);
        notes->path.failed |= url.failed;
        visit(notes, ELSEWHERE, text, br__url_origin_length(text));
        br__buf_release(&url);
    } else if (br__path_is_pipe(source->name)) {
        visit(notes, ELSEWHERE, "-", 1);
    } else {
        visit_path(notes, source, visit, goes_up);
    }
}

static void visit_sources(struct notes *notes, visit_fn *visit, bool goes_up) {
    const struct br_source_settings *sources = notes->settings->sources;
    for (size_t i = 0; i < sources->named.count; i++)
        visit_source(notes, &sources->named.all[i], visit, goes_up);
    for (size_t i = 0; i < sources->lists.count; i++)
        visit_source(notes, &sources->lists.all[i], visit, goes_up);
    if (goes_up && sources->stored.name && !sources->named.count && !sources->lists.count)
        visit_source(notes, &sources->stored, visit, goes_up);
}

static void take_lead(struct notes *notes) {
    notes->is_led_here = true;
    if (!notes->found)
        notes->found = br__config_copy(notes->config, notes->journal);
    else if (!notes->conflict && strcmp(notes->found, notes->journal) != 0)
        notes->conflict = br__config_copy(notes->config, notes->journal);
}

static void follow(struct notes *notes, enum scope scope, const char *place, size_t length) {
    DIR *folder = notes->is_led_here ? NULL : opendir(folder_for(notes, scope, place, length));
    if (!folder)
        return;
    const char *own_count = strchr(notes->own_name, '-');
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *count = strchr(entry->d_name, '-');
        if (!count || strcmp(count, own_count) == 0 || !read_note(notes, entry->d_name))
            continue;
        const char *copy = br__config_copy(notes->config, notes->journal);
        br__buf_add(&notes->others, (const void *)&copy, sizeof copy);
    }
    closedir(folder);
    if (read_note(notes, notes->own_name))
        take_lead(notes);
}

static struct br_error *lead(const struct notes *notes, struct br_config *config) {
    if (notes->conflict)
        return br_error_new(BR_USAGE,
                            "what went from these sources to this address is in two journals, '%s' "
                            "and '%s'; send them in separate runs, or choose one with --journal",
                            notes->found, notes->conflict);
    char *usual = br__path_resolve(config->journal.path);
    if (usual && strcmp(usual, notes->found) != 0) {
        br__notice(&config->callbacks,
                   "using the journal '%s', which has the earlier posts from this source",
                   notes->found);
        config->journal.path = notes->found;
        br_error_free(br__own_paths_add(&config->own, notes->found, BR_OWN_DEFAULT_OUTPUT));
    }
    config->is_out_of_memory |= !usual;
    free(usual);
    return NULL;
}

struct br_error *br__notes_follow(struct br_config *config, bool may_lead) {
    struct notes notes = {.settings = &config->journal, .config = config};
    if (open_notes(&notes))
        visit_sources(&notes, follow, true);
    const struct br_strings others = {(void *)notes.others.data,
                                      notes.others.length / sizeof(char *)};
    config->journal.other_shards = br__config_copy_all(config, others);
    config->is_out_of_memory |= notes.path.failed || notes.others.failed;
    struct br_error *err = notes.found && may_lead ? lead(&notes, config) : NULL;
    close_notes(&notes);
    return err;
}

/* The note for a list of rejects follows whichever run writes that list. */
static void write_note(struct notes *notes, enum scope scope, const char *place, size_t length) {
    folder_for(notes, scope, place, length);
    if (read_note(notes, notes->own_name) &&
        (scope != ONE_FILE || strcmp(notes->journal, notes->found) == 0))
        return;
    br__fs_make_folders(br__buf_text(&notes->path));
    br__path_add(&notes->path, notes->own_name);
    if (notes->path.failed)
        return;
    struct br_draft draft = {0};
    struct br_error *err = br__draft_open_for(&draft, br__buf_text(&notes->path),
                                              &(struct br_readers){.circle = BR_READERS_OWNER});
    br__buf_printf(&draft.pending, FIRST_LINE "%s", notes->found);
    /* Where no note can be left, the run goes on as it would without its note. */
    br_error_free(err ? err : br__draft_publish(&draft));
    br__draft_release(&draft);
}

void br__notes_write(const struct br_journal_settings *settings) {
    char *journal = br__path_resolve(settings->path);
    struct notes notes = {.settings = settings, .found = journal};
    if (journal && open_notes(&notes)) {
        visit_sources(&notes, write_note, false);
        for (enum br_list_kind kind = BR_LIST_FAILED; kind <= BR_LIST_DUPLICATE; kind++) {
            const struct br_list_paths *list = &settings->lists->paths[kind];
            const char *place =
                list->partial ? br__locator_place(&notes.locator, list->whole) : NULL;
            if (place)
                write_note(&notes, ONE_FILE, place, strlen(place));
        }
    }
    close_notes(&notes);
    free(journal);
}
