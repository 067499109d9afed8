#include "format/xlsx/workbook.h"

#include <stdlib.h>
#include <strings.h>

#include "base/path.h"
#include "base/utf8.h"
#include "format/xlsx/relationships.h"

enum { SHEET_LIMIT = 10000 };

#define SAVE_AGAIN "; save it as .xlsx"

struct loader {
    struct br_part part;
    struct br_workbook *workbook;
    struct br_buf links, tabs;
};

/* An encrypted workbook is no zip, but lies in the container that .xls files have. */
static struct br_error *refuse_other_content(const struct br_window *window) {
    static const char encrypted[] = "E\0n\0c\0r\0y\0p\0t\0e\0d\0P\0a\0c\0k\0a\0g\0e";
    if (!window->length)
        return br_error_new(BR_SYNTAX, "file is empty");
    if (memcmp(window->text, "PK", 2) == 0)
        return NULL;
    if (memcmp(window->text, "\xd0\xcf\x11\xe0", 4) != 0)
        return br_error_new(BR_SYNTAX, "is no Excel workbook; if it is text, such as CSV, name "
                                       "its format with --format");
    if (memmem(window->text, window->length, encrypted, sizeof encrypted))
        return br_error_new(BR_UNSUPPORTED,
                            "is encrypted, so it cannot be read; save it without a password");
    return br_error_new(BR_UNSUPPORTED, "is an old .xls workbook or an encrypted one, which cannot "
                                        "be read" SAVE_AGAIN " without a password");
}

/* A zip lists its members at its end, so one that cannot seek is read into memory. */
static struct br_error *open_zip(struct br_workbook *workbook) {
    struct br_reading *reading = workbook->reading;
    if (reading->plain_file) {
        workbook->file = br__file_at(reading->plain_file, 0);
    } else {
        struct br_error *err = br__reading_hold_whole(reading, 1);
        if (err)
            return br_error_wrap(err, "cannot hold the workbook in memory");
        br__file_open_memory(&workbook->file, reading->window.text, reading->window.length);
        workbook->file.worker = reading->worker;
    }
    workbook->allowance =
        (struct br_allowance){.stored = &workbook->file, .max_size = reading->options->max_size};
    return br__archive_open_zip(&workbook->file, &workbook->allowance, &workbook->archive);
}

static struct br_error *find_main_part(struct br_workbook *workbook, const char **path) {
    struct br_member *member;
    struct br_buf links = {0};
    struct br_error *err = br__archive_find(workbook->archive, "_rels/.rels", &member);
    if (member)
        err = br__relationships_read(&links, &workbook->names, workbook->archive, "");
    *path = br__relationship_path_of_type(&links, "officeDocument");
    br__buf_release(&links);
    if (err)
        return err;
    if (!*path)
        return br_error_new(BR_UNSUPPORTED, "is a zip, but no Excel workbook; if it is another "
                                            "kind of spreadsheet, save it as .xlsx");
    if (strcasecmp(br__path_extension(*path), ".bin") == 0)
        return br_error_new(BR_UNSUPPORTED,
                            "is an .xlsb workbook, which cannot be read" SAVE_AGAIN);
    return NULL;
}

static const struct br_relationship *find_link(const struct loader *loader,
                                               struct br_attributes attributes) {
    for (int i = 0; i < attributes.count; i++) {
        struct br_attribute id = br__attribute_at(attributes, i);
        if (id.uri && strcmp(id.name, "id") == 0)
            return br__relationship_with_id(&loader->links, id);
    }
    return NULL;
}

static struct br_error *add_tab(struct loader *loader, struct br_attributes attributes) {
    struct br_attribute name = br__attribute_named(attributes, "name");
    struct br_attribute state = br__attribute_named(attributes, "state");
    size_t length = br__utf8_clip(name.text, name.length, BR_SHEET_NAME_SIZE - 1);
    struct br_tab tab = {.name = br__arena_copy(&loader->workbook->names, name.text, length),
                         .is_hidden = state.length && !br__attribute_is(state, "visible")};
    if (!tab.name)
        return br_error_no_memory();
    const struct br_relationship *link = find_link(loader, attributes);
    /* Excel lists the macro modules of old workbooks as hidden sheets that have no part. */
    if (!link && !tab.is_hidden)
        return br_error_new(BR_SYNTAX, "the workbook is corrupt: it lacks the sheet '%s'",
                            tab.name);
    if (link && strcmp(link->type, "worksheet") == 0)
        tab.path = link->path;
    if (loader->tabs.length == SHEET_LIMIT * sizeof tab)
        return br_error_new(BR_TOO_LARGE, "the workbook has more than the limit of %d sheets",
                            SHEET_LIMIT);
    br__buf_add(&loader->tabs, &tab, sizeof tab);
    return br__buf_error(&loader->tabs);
}

static bool is_set(struct br_attributes attributes, const char *name) {
    struct br_attribute flag = br__attribute_named(attributes, name);
    return br__attribute_is(flag, "1") || br__attribute_is(flag, "true");
}

static bool on_open(struct br_part *part, const char *name, struct br_attributes attributes) {
    struct loader *loader = BR_CONTAINER(part, struct loader, part);
    if (strcmp(name, "workbookPr") == 0)
        loader->workbook->counts_from_1904 = is_set(attributes, "date1904");
    else if (strcmp(name, "calcPr") == 0)
        loader->workbook->awaits_calculation = is_set(attributes, "fullCalcOnLoad");
    else if (strcmp(name, "sheet") == 0)
        br__part_fail(part, add_tab(loader, attributes));
    return strcmp(name, "sheets") == 0;
}

/* Some writers link to shared strings that they never write. A cell that needs one fails. */
static struct br_error *read_strings(struct br_workbook *workbook, const char *path) {
    struct br_member *member;
    struct br_error *err = br__archive_find(workbook->archive, path, &member);
    if (!member)
        return err;
    workbook->strings_path = path;
    return br__shared_strings_read(&workbook->strings, workbook->archive, path, workbook->reading);
}

static struct br_error *read_parts(struct br_workbook *workbook, const char *path) {
    static const struct br_part_kind kind = {"workbook", BR_SPREADSHEET_NAMESPACES, on_open, NULL};
    struct loader loader = {.workbook = workbook};
    struct br_error *err =
        br__relationships_read(&loader.links, &workbook->names, workbook->archive, path);
    if (!err)
        err = br__part_read(&loader.part, &kind, workbook->archive, path);
    workbook->tabs = (struct br_tab *)(void *)loader.tabs.data;
    workbook->tab_count = loader.tabs.length / sizeof(struct br_tab);
    if (!err && !workbook->tab_count)
        err = br_error_new(BR_SYNTAX, "the workbook has no sheets");
    const char *styles = br__relationship_path_of_type(&loader.links, "styles");
    const char *strings = br__relationship_path_of_type(&loader.links, "sharedStrings");
    br__buf_release(&loader.links);
    if (!err && styles)
        err = br__styles_read(&workbook->styles, workbook->archive, styles);
    if (!err && strings)
        err = read_strings(workbook, strings);
    return err;
}

struct br_error *br__workbook_open(struct br_workbook *workbook, struct br_reading *reading) {
    *workbook = (struct br_workbook){.reading = reading};
    const char *path = NULL;
    struct br_error *err = refuse_other_content(&reading->window);
    if (!err)
        err = open_zip(workbook);
    if (!err)
        err = find_main_part(workbook, &path);
    return err ? err : read_parts(workbook, path);
}

/* Each part is passed over only once, so that a second member of its name is found out. */
static bool was_read(struct br_workbook *workbook, const char *path) {
    if (workbook->strings_path && strcasecmp(path, workbook->strings_path) == 0) {
        workbook->strings_path = NULL;
        return true;
    }
    BR_EACH_TAB (tab, workbook) {
        if (tab->is_read && strcasecmp(path, tab->path) == 0) {
            tab->is_read = false;
            return true;
        }
    }
    return false;
}

struct br_error *br__workbook_check_members(struct br_workbook *workbook) {
    struct br_allowance allowance = {.stored = &workbook->file,
                                     .max_size = workbook->allowance.max_size};
    struct br_archive *archive;
    struct br_error *err = br__archive_open_zip(&workbook->file, &allowance, &archive);
    for (struct br_member *member; !err && !(err = br__archive_next(archive, &member)) && member;)
        if (!was_read(workbook, member->name))
            err =
                br_error_wrap(br__archive_finish_member(archive), "cannot read '%s'", member->name);
    br__archive_free(archive);
    return err;
}

void br__workbook_close(struct br_workbook *workbook) {
    br__archive_free(workbook->archive);
    free(workbook->tabs);
    br__buf_release(&workbook->styles);
    br__shared_strings_release(&workbook->strings);
    br__arena_release(&workbook->names);
}
