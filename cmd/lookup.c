/* Questions about the option table. */
#include <string.h>
#include <unistd.h>

#include "values.h"

const struct option_row sources_row = {
    .name = "sources", .argument = "PATH", .set = add_text, JOB(sources), .holds = A_PATH};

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

static const char *path_in_pair(const char *text) {
    const char *equals = strchr(text, '=');
    bool is_file_name = equals && access(text, F_OK) == 0;
    return equals && !is_file_name ? equals + 1 : text;
}

const char *option_path_in(const struct option_row *row, const char *text) {
    switch (row->holds) {
    case A_PATH:
        return row == &sources_row && strstr(text, "://") ? NULL : text;
    case PATH_TEMPLATE:
        return text;
    case PAIR_WITH_PATH:
        return path_in_pair(text);
    case A_HEADER:
    case TEXT_OR_FILE:
        return *text == '@' ? text + 1 : NULL;
    default:
        return NULL;
    }
}
