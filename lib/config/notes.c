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
enum scope {
    ONE_FILE = 'f',
    ONE_FOLDER = 'd', /* the files right in it */
    TREE = 't',       /* a folder and all below it */
    PART_OF_TREE =
        'p', /* something further down; there may be a note for each of several journals */
    ELSEWHERE = 'e',
};

struct notes {
    const struct br_journal_settings *settings;
    struct br_buf path;
    size_t home_length; /* of the folder that holds them all, at the start of `path` */
    char own_name[24];  /* of a note for this shard */
    struct br_locator locator;
    struct br_buf last_folder;
    char journal[PATH_MAX]; /* of the note that was read last */

    /* For following them. */
    struct br_config *config;
    struct br_buf others;
    const char *found, *conflict;
    bool may_lead;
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

static bool has_own_note(struct notes *notes, enum scope scope, const char *place, size_t length) {
    folder_for(notes, scope, place, length);
    return read_note(notes, notes->own_name);
}

typedef void visit_fn(struct notes *notes, enum scope scope, const char *place, size_t length);

static void visit_parents(struct notes *notes, enum scope scope, const char *place, size_t length,
                          visit_fn *visit) {
    while (length) {
        length = (size_t)((const char *)memrchr(place, '/', length) - place);
        visit(notes, scope, place, length);
    }
}

/* A run that follows notes takes the nearest. One over a whole tree takes all that lie in it. */
static void visit_folder(struct notes *notes, const char *place, size_t length, bool is_tree,
                         visit_fn *visit, bool is_following) {
    if (!is_following) {
        visit(notes, ONE_FOLDER, place, length);
        if (is_tree)
            visit(notes, TREE, place, length);
        visit_parents(notes, PART_OF_TREE, place, length, visit);
        return;
    }
    visit(notes, ONE_FOLDER, place, length);
    bool is_led_here = notes->is_led_here;
    if (is_tree && !has_own_note(notes, TREE, place, length)) {
        notes->is_led_here = false;
        visit(notes, PART_OF_TREE, place, length);
    }
    notes->is_led_here |= is_led_here;
    visit(notes, TREE, place, length);
    visit_parents(notes, TREE, place, length, visit);
}

/* Files in one folder share all their notes but the first, so that folder is visited once. */
static void visit_path(struct notes *notes, const struct br_named *source, visit_fn *visit,
                       bool is_following) {
    bool is_folder = S_ISDIR(source->mode);
    char *resolved = is_folder ? br__path_resolve(source->name) : NULL;
    const char *place = is_folder ? resolved : br__locator_place(&notes->locator, source->name);
    notes->path.failed |= !place;
    if (!place)
        return;
    size_t length = is_folder ? strlen(place) : (size_t)(br__path_base(place) - place) - 1;
    if (!is_folder && is_following)
        visit(notes, ONE_FILE, place, strlen(place));
    struct br_buf *last = &notes->last_folder;
    bool is_known =
        !is_folder && last->length == length + 1 && memcmp(last->data, place, length) == 0;
    if (!is_known && !notes->is_led_here) {
        br__buf_clear(last);
        br__buf_add(last, place, length + 1);
        visit_folder(notes, place, length, is_folder, visit, is_following);
    }
    free(resolved);
}

static void visit_source(struct notes *notes, const struct br_named *source, visit_fn *visit,
                         bool is_following) {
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
        visit_path(notes, source, visit, is_following);
    }
}

static void visit_sources(struct notes *notes, visit_fn *visit, bool is_following) {
    const struct br_source_settings *sources = notes->settings->sources;
    for (size_t i = 0; i < sources->named.count; i++)
        visit_source(notes, &sources->named.all[i], visit, is_following);
    for (size_t i = 0; i < sources->lists.count; i++)
        visit_source(notes, &sources->lists.all[i], visit, is_following);
    if (is_following && sources->stored.name && !sources->named.count && !sources->lists.count)
        visit_source(notes, &sources->stored, visit, is_following);
}

static void take_lead(struct notes *notes) {
    notes->is_led_here = true;
    if (!notes->found)
        notes->found = br__config_copy(notes->config, notes->journal);
    else if (!notes->conflict && strcmp(notes->found, notes->journal) != 0)
        notes->conflict = br__config_copy(notes->config, notes->journal);
}

static void add_other_shard(struct notes *notes) {
    const char *const *known = (void *)notes->others.data;
    for (size_t i = 0; i < notes->others.length / sizeof *known; i++)
        if (strcmp(known[i], notes->journal) == 0)
            return;
    const char *copy = br__config_copy(notes->config, notes->journal);
    if (copy)
        br__buf_add(&notes->others, (const void *)&copy, sizeof copy);
}

/* A journal that is named with --journal has only those beside it for siblings. */
static void follow_note(struct notes *notes, const char *name) {
    const char *dot = strchr(name, '.'), *shard = dot ? dot + 1 : name, *count = strchr(shard, '-');
    if (!count || !read_note(notes, name))
        return;
    if (strcmp(shard, notes->own_name) == 0) {
        take_lead(notes);
    } else if (notes->may_lead || strcmp(count, strchr(notes->own_name, '-')) != 0) {
        add_other_shard(notes);
    }
}

static void follow(struct notes *notes, enum scope scope, const char *place, size_t length) {
    DIR *folder = notes->is_led_here ? NULL : opendir(folder_for(notes, scope, place, length));
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        follow_note(notes, entry->d_name);
    closedir(folder);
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
    struct notes notes = {.settings = &config->journal, .config = config, .may_lead = may_lead};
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
    char name[48];
    if (scope == PART_OF_TREE)
        snprintf(name, sizeof name, "%016" PRIx64 ".%s", br__hash_text(0, notes->found),
                 notes->own_name);
    else
        snprintf(name, sizeof name, "%s", notes->own_name);
    folder_for(notes, scope, place, length);
    if (read_note(notes, name) && (scope != ONE_FILE || strcmp(notes->journal, notes->found) == 0))
        return;
    br__fs_make_folders(br__buf_text(&notes->path));
    br__path_add(&notes->path, name);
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
