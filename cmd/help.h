/* The words that --help shares with the man page and the option reference. */
#ifndef CMD_HELP_H
#define CMD_HELP_H

#include "options.h"

extern const char help_usage[], help_purpose[];

/** Each ends with NULL. */
extern const char *const help_examples[], *const help_notes[];

enum { MOST_SPELLINGS = 8 };

struct spelling {
    char text[32];
};

/** Each way to write the option, dashes included, with its own name last. Returns how many. */
size_t option_spellings(const struct option_row *row, struct spelling all[MOST_SPELLINGS]);

/** Both are valid until the next call. The choices are separated by spaces, or NULL. */
const char *option_choices(const struct option_row *row);
const char *option_help(const struct option_row *row);

/** The common options, on about one screen. */
void print_short_help(void);
void print_help(void);

#endif
