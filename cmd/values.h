/* The kinds of value that an option can take. */
#ifndef CMD_VALUES_H
#define CMD_VALUES_H

#include "options.h"

setter set_flag;                /* bool */
setter set_text;                /* const char *, given at most once */
setter set_text_or_empty;       /* the same */
setter add_text;                /* struct br_strings */
setter set_limit;               /* unsigned, from 1 */
setter set_count;               /* size_t, from 1 */
setter set_retries;             /* struct br_job_options */
setter set_rate;                /* uint64_t nanoseconds between two starts */
setter set_shard;               /* struct br_shard */
setter set_line;                /* uint64_t, from 1 */
setter set_duration;            /* uint64_t milliseconds, from 0 */
setter set_timeout;             /* uint64_t milliseconds, above 0 */
setter set_delay;               /* the same, with 0 taken as 1 */
setter set_size;                /* uint64_t bytes, above 0 */
setter set_repeats;             /* enum br_repeats */
setter set_mode, set_fail_fast; /* enum br_mode */
setter set_delimiter;           /* char */
setter set_decimal;             /* char */
setter set_footer;              /* struct br_read_options */
setter set_quote;               /* enum br_quote */
setter set_date_order;          /* enum br_date_order */

/** Unlike add_text(), it takes an empty one. */
struct br_error *append_text(struct br_strings *list, const char *text);

#endif
