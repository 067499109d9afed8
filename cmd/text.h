/* Strings that are made while the settings are read, and live as long as those. */
#ifndef CMD_TEXT_H
#define CMD_TEXT_H

#include "options.h"

/** NULL when out of memory. */
BR_PRINTF(2, 3) const char *keep_text(struct settings *settings, const char *format, ...);

void release_texts(struct settings *settings);

#endif
