/* What the build makes from the option table. Each prints one file to standard output. */
#ifndef CMD_MANUAL_MANUAL_H
#define CMD_MANUAL_MANUAL_H

#include "../help.h"

void print_man_page(void);
void print_reference(void);
void print_bash_completion(void);
void print_zsh_completion(void);
void print_fish_completion(void);

/** Prints `text` with a backslash before each of `special`. */
void print_escaped(const char *text, const char *special);

/** Prints each spelling of the option, escaped, between `before` and `after`. */
void print_spellings(const struct option_row *row, const char *before, const char *after,
                     const char *separator, const char *special);

#endif
