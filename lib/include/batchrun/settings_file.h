/* A TOML file of settings: keys that each have a value or a list of values. */
#ifndef BATCHRUN_SETTINGS_FILE_H
#define BATCHRUN_SETTINGS_FILE_H

#include <batchrun/error.h>

enum br_setting_type {
    BR_SETTING_TEXT,
    BR_SETTING_NUMBER,
    BR_SETTING_BOOLEAN,
    BR_SETTING_NESTED,     /**< A table, or a list inside a list. */
    BR_SETTING_EMPTY_LIST, /**< It stands for the values that the list lacks. */
};

struct br_setting {
    const char *key;
    enum br_setting_type type;
    const char *text; /**< A string, a number in decimal, "true" or "false"; otherwise empty. */
    bool is_in_list;
};

/** `setting` is borrowed until you return. */
typedef struct br_error *br_setting_fn(const struct br_setting *setting, void *user);

/**
 * Blocks. Calls `take` for each value in the file's order, and ends at the first error. That
 * error, and one in the file's syntax, comes back wrapped in "PATH:LINE".
 */
struct br_error *br_settings_file_read(const char *path, br_setting_fn *take, void *user);

#endif
