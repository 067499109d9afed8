/* Which source each argument names, and whether it can be one. */
#ifndef BR_SOURCE_CHOICE_H
#define BR_SOURCE_CHOICE_H

#include "source/source.h"

struct br_chosen_source {
    br_source_fn *read;
    struct br_named named;
};

/** Zero it to start. */
struct br_choice {
    const struct br_source_settings *settings;
    struct br_buf sources; /**< Of br_chosen_source, in order. */
    bool takes_standard_input;
    bool is_unrepeatable; /**< A second reading would take something away, or cost too much. */
};

/** What an argument may name. */
struct br_source_kind {
    bool (*fits)(const struct br_named *named); /**< NULL: anything. */
    /** Before any work. An error means that the job cannot start. */
    struct br_error *(*admit)(struct br_choice *choice, const struct br_named *named);
    br_source_fn *read;
};

/* clang-format off */
/** The table of them. The first that fits counts. */
#define BR_NAMED_SOURCES(ROW) \
    ROW(br__url_source) \
    ROW(br__pipe_source) \
    ROW(br__folder_source) \
    ROW(br__file_source)
/* clang-format on */

#define BR_DECLARE_SOURCE(kind) extern const struct br_source_kind kind;
BR_NAMED_SOURCES(BR_DECLARE_SOURCE)

/** The sources that options ask for. */
br_source_fn br__list_source, br__manifest_source, br__moved_files_source, br__reports_source,
    br__stored_source;

/** Blocks briefly. Refuses a source that is missing or is one of the run's outputs. */
struct br_error *br__choice_make(struct br_choice *choice,
                                 const struct br_source_settings *settings);

void br__choice_add(struct br_choice *choice, br_source_fn *read, struct br_named named);

/** For `admit`. Refuses a path that is missing, or is one of the run's outputs. */
struct br_error *br__choice_admit_path(struct br_choice *choice, const struct br_named *named);

struct br_error *br__choice_take_standard_input(struct br_choice *choice);

#endif
