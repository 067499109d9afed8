/* What happens to the files between two nights. A row is written like K7,101. */
#include <ctype.h>

#include "support/week.h"

enum { FIRST_VALUE = 100, LONGEST_FILE = 8 };

const char *week_extension(const struct week *week) {
    static const char *const extensions[] = {"csv", "jsonl", "json"};
    return extensions[week->form];
}

static const char *value_text(struct row row) {
    return row.value == BAD_VALUE ? "bad" : text_of("%d", FIRST_VALUE + row.value);
}

const char *row_name(struct row row) {
    return text_of("K%d=%s", row.id, value_text(row));
}

int count_row(const struct rows *rows, struct row row) {
    int count = 0;
    for (int i = 0; i < rows->count; i++)
        count += rows->at[i].id == row.id && rows->at[i].value == row.value;
    return count;
}

void parse_rows(struct rows *rows, const char *text) {
    struct row row = {-1, NO_VALUE};
    for (char *at = (char *)text; *at && rows->count < MOST_ROWS;) {
        if (*at == 'K')
            row.id = (int)strtol(at + 1, &at, 10);
        else if (isdigit((unsigned char)*at))
            row.value = (int)strtol(at, &at, 10) - FIRST_VALUE;
        else if (strncmp(at++, "bad", 3) == 0)
            row.value = BAD_VALUE;
        if (row.id >= 0 && row.value != NO_VALUE) {
            rows->at[rows->count++] = row;
            row = (struct row){-1, NO_VALUE};
        }
    }
}

static const char *csv_line(struct week *week, const char *id, const char *value, bool quoted) {
    const char *first = week->value_first ? value : id, *second = week->value_first ? id : value;
    return quoted ? text_of("\"%s\",\"%s\"", first, second) : text_of("%s,%s", first, second);
}

static const char *json_line(struct row row, bool value_first) {
    const char *value = row.value == BAD_VALUE ? "\"bad\"" : value_text(row);
    if (value_first)
        return text_of("{ \"v\": %s, \"id\": \"K%d\" }", value, row.id);
    return text_of("{\"id\":\"K%d\",\"v\":%s}", row.id, value);
}

void save_rows(struct week *week, const char *path, const struct rows *rows) {
    /* A whole file is known by its bytes, so it has one spelling. */
    bool varies = week->form != WHOLE_FILES, other_style = varies && one_in(week, 3);
    const char *end = varies && one_in(week, 3) ? "\r\n" : "\n";
    const char *text = "", *names = "";
    if (week->form == CSV)
        text = text_of("%s%s", csv_line(week, "id", "v", false), end);
    for (int i = 0; i < rows->count; i++) {
        struct row row = rows->at[i];
        const char *line = json_line(row, other_style);
        if (week->form == CSV)
            line = csv_line(week, text_of("K%d", row.id), value_text(row), other_style);
        text = text_of("%s%s%s", text, line, end);
        names = text_of("%s %s", names, row_name(row));
    }
    write_file(path, text);
    tell(week, "  write %s:%s", path, names);
}

void save_file(struct week *week, struct file *file) {
    save_rows(week, file->path, &file->rows);
    file->exists = true;
    file->was_rejected = false;
    file->writes++;
}

static int any_value(struct week *week) {
    if (week->method == DELETE)
        return 0;
    return one_in(week, 10) ? BAD_VALUE : pick(week, GOOD_VALUES);
}

/* Mostly a new row, but also one that some file has or had, with its value or another. */
static struct row any_row(struct week *week) {
    const struct file *file = &week->files[1 + pick(week, week->file_count - 1)];
    if (!file->rows.count || !one_in(week, 3))
        return (struct row){week->id_count++, any_value(week)};
    struct row row = file->rows.at[pick(week, file->rows.count)];
    if (one_in(week, 3))
        row.value = any_value(week);
    return row;
}

static void fill(struct week *week, struct file *file) {
    struct rows rows = {.count = week->form == WHOLE_FILES ? 1 : 1 + pick(week, 4)};
    for (int i = 0; i < rows.count; i++)
        rows.at[i] = any_row(week);
    file->rows = rows;
    file->replacements++;
    save_file(week, file);
}

static struct file *new_name(struct week *week) {
    ck_assert_int_lt(week->file_count, MOST_FILES);
    struct file *file = &week->files[week->file_count];
    file->path = text_of("in/%02d.%s", week->file_count++, week_extension(week));
    return file;
}

void add_file(struct week *week) {
    fill(week, new_name(week));
}

static void append(struct week *week, struct file *file) {
    if (week->form == WHOLE_FILES || file->rows.count >= LONGEST_FILE)
        return;
    struct row row = any_row(week);
    file->rows.at[file->rows.count++] = row;
    save_file(week, file);
}

static void edit(struct week *week, struct file *file) {
    file->rows.at[pick(week, file->rows.count)].value = any_value(week);
    save_file(week, file);
}

static void fix(struct week *week, struct file *file) {
    for (int i = 0; i < file->rows.count; i++)
        if (file->rows.at[i].value == BAD_VALUE)
            file->rows.at[i].value = pick(week, GOOD_VALUES);
    save_file(week, file);
}

static void shuffle(struct week *week, struct file *file) {
    for (int i = 1; i < file->rows.count; i++) {
        int other = pick(week, i + 1);
        struct row row = file->rows.at[i];
        file->rows.at[i] = file->rows.at[other];
        file->rows.at[other] = row;
    }
    save_file(week, file);
}

/* All files change together, since one list of rejects has one header. */
static void swap_columns(struct week *week, struct file *file) {
    week->value_first = !week->value_first;
    for (file = week->files + 1; file < week->files + week->file_count; file++)
        if (file->exists)
            save_file(week, file);
}

/* The oldest row goes, and a new one comes. */
static void roll(struct week *week, struct file *file) {
    struct rows *rows = &file->rows;
    struct row row = any_row(week);
    memmove(rows->at, rows->at + 1, (rows->count - 1) * sizeof row);
    rows->at[rows->count - 1] = row;
    save_file(week, file);
}

static void upload_again(struct week *week, struct file *file) {
    struct file *copy = new_name(week);
    copy->rows = file->rows;
    save_file(week, copy);
}

static void rename_file(struct week *week, struct file *file) {
    if (!file->exists)
        return;
    struct file *renamed = new_name(week);
    *renamed =
        (struct file){.path = renamed->path, .rows = file->rows, .exists = true, .writes = 1};
    ck_assert_int_eq(rename(file->path, renamed->path), 0);
    file->exists = false;
    tell(week, "  mv %s %s", file->path, renamed->path);
}

void change_files(struct week *week) {
    static void (*const changes[])(struct week *, struct file *) = {
        append, append, edit, edit, fix,          shuffle,     swap_columns,
        roll,   fill,   fill, fix,  upload_again, rename_file,
    };
    struct file *file = &week->files[1 + pick(week, week->file_count - 1)];
    if (one_in(week, 8))
        add_file(week);
    else if (file->was_rejected && one_in(week, 2))
        fix(week, file);
    else
        changes[pick(week, BR_COUNT(changes))](week, file);
}
