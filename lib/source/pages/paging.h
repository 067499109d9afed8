/* The rules that lead from one page to the next, and that say when the pages end. */
#ifndef BR_SOURCE_PAGES_PAGING_H
#define BR_SOURCE_PAGES_PAGING_H

#include "config/settings.h"
#include "source/pages/envelope.h"

/** A page that has been read. */
struct br_page {
    const char *first_url; /**< Of the source. */
    uint64_t number;       /**< From 1. */
    uint64_t count;        /**< Of its records. */
    uint64_t total;        /**< Of its records and those of the pages before it. */
    const char *link;      /**< What its Link header gives as next; "" if nothing. */
    const struct br_envelope *envelope;
};

/** Set `rule`, and zero the rest. */
struct br_paging {
    const struct br_page_rule *rule;
    bool lacks_pointer;      /**< The first page has nothing at the rule's pointer. */
    unsigned empty_in_a_row; /**< Pages, up to the last that named another. */

    /* Private. */
    uint64_t start; /* of a count, on the first page */
    uint64_t last_hash;
};

/** The option that gave the rule, for messages. */
const char *br__paging_option(const struct br_page_rule *rule);

/** Before a page's records are taken. An error if --page has brought the same ones again. */
struct br_error *br__paging_check_new(struct br_paging *paging, const struct br_envelope *envelope);

/** Adds the address of the next page, which may be relative. Adds nothing after the last. */
struct br_error *br__paging_find_next(struct br_paging *paging, const struct br_page *page,
                                      struct br_buf *next);

/** Takes the error of the page at `next`, and adds a hint if that looks like a cursor. */
struct br_error *br__paging_explain(const struct br_paging *paging, const char *next,
                                    struct br_error *error);

#endif
