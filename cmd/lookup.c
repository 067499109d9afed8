/* Questions about the option table. What kind of value a row takes shows in its argument's name. */
#include <string.h>
#include <unistd.h>

#include "values.h"

const struct option_row sources_row = {
    .name = "sources", .argument = "PATH", .set = add_text, JOB(sources)};

const struct option_row *option_named(const char *name) {
    for (size_t i = 0; i < option_row_count; i++) {
        const struct option_row *row = &option_rows[i];
        if (strcmp(name, row->name) == 0 || (row->alias && strcmp(name, row->alias) == 0))
            return row;
    }
    return NULL;
}

static size_t distance_to(const char *typed, size_t length, const char *name) {
    size_t distance = br_text_typo_distance(typed, length, name, strlen(name));
    bool is_start = length > 2 && strncmp(typed, name, length) == 0;
    return distance == SIZE_MAX && is_start ? SIZE_MAX - 1 : distance;
}

const char *closest_option(const char *typed, size_t length) {
    const char *closest = NULL;
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < option_row_count; i++) {
        const char *const names[] = {option_rows[i].name, option_rows[i].alias};
        for (size_t n = 0; n < COUNT(names) && names[n]; n++) {
            size_t distance = distance_to(typed, length, names[n]);
            if (distance < least) {
                least = distance;
                closest = names[n];
            }
        }
    }
    return closest;
}

bool option_takes_path(const struct option_row *row) {
    return strstr(row->argument, "FILE") || strstr(row->argument, "DIR") ||
           strstr(row->argument, "PATH");
}

bool option_takes_address(const struct option_row *row) {
    return row->argument && strcmp(row->argument, "URL") == 0;
}

bool option_takes_header(const struct option_row *row) {
    const char *last_word = strrchr(row->name, '-');
    return row->argument && strcmp(last_word ? last_word + 1 : row->name, "header") == 0;
}

const char *option_path_in(const struct option_row *row, const char *text) {
    if (!row->argument || (row == &sources_row && strstr(text, "://")))
        return NULL;
    if (!option_takes_path(row)) {
        bool reads_file = option_takes_header(row) || (row->help && strstr(row->help, "@FILE"));
        return reads_file && *text == '@' ? text + 1 : NULL;
    }
    const char *equals = strchr(text, '=');
    bool has_two_parts = equals && strchr(row->argument, '=') && access(text, F_OK) < 0;
    return has_two_parts ? equals + 1 : text;
}
