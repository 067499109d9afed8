/*
 * Machine code costs more to make than a few matches take, so a pattern is interpreted until it has
 * been used often or meets a hard string.
 *
 * PCRE2's own limit cannot bound a search: it starts afresh at each place in the text, and one of
 * its steps may scan all that is left. So it is set low enough for that worst case, and a search
 * that needs more runs again in a slower form that reports every move to a meter. Only that form
 * may say "too costly", so the verdict does not depend on what was matched before.
 */
#include "schema/strings/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "schema/strings/runs.h"

#define LARGEST_STACK (64 * BR_MIB)

enum {
    INTERPRETED_USES = 100,
    INTERPRETED_LENGTH = 128,
    INTERPRETED_STEPS = 500,
    BYTES_PER_STEP = 16,       /* scanning is that much cheaper than trying a part of the pattern */
    SPARE_STEPS_PER_BYTE = 16, /* so that one pass over a long string always fits */
};

struct fast_form {
    pcre2_code *code;    /* a copy, since other threads may be using the original */
    pcre2_code *metered; /* NULL if that would be too large for PCRE2 */
    struct br_runs runs;
};

struct br_pattern {
    const struct br_value *source;
    pcre2_code *interpreted;
    _Atomic(struct fast_form *) fast;
    atomic_uint uses;
    bool is_anchored;
};

struct br_matcher_state {
    pcre2_match_data *data;
    pcre2_match_context *context;
    pcre2_jit_stack *stack;
    int64_t bytes_left; /* on the meter */
    size_t position;
};

static struct br_error *compile_translated(struct br_buf *text, uint32_t options,
                                           pcre2_code **code) {
    pcre2_compile_context *context = text->failed ? NULL : pcre2_compile_context_create(NULL);
    if (!context)
        return br_error_no_memory();
    pcre2_set_compile_extra_options(context, PCRE2_EXTRA_ALLOW_SURROGATE_ESCAPES);
    int status;
    size_t offset;
    *code =
        pcre2_compile((PCRE2_SPTR)br__buf_text(text), text->length,
                      options | PCRE2_UTF | PCRE2_MATCH_UNSET_BACKREF, &status, &offset, context);
    pcre2_compile_context_free(context);
    if (*code)
        return NULL;
    if (status == PCRE2_ERROR_HEAP_FAILED)
        return br_error_no_memory();
    PCRE2_UCHAR words[128];
    pcre2_get_error_message(status, words, sizeof words);
    return br_error_new(BR_UNSUPPORTED, "%s", (const char *)words);
}

static struct br_error *compile(const char *source, const char *end, uint32_t options,
                                pcre2_code **code) {
    struct br_buf text = {0};
    const char *fault = br__ecma_translate(source, end, &text);
    struct br_error *err =
        fault ? br_error_new(BR_SCHEMA, "%s", fault) : compile_translated(&text, options, code);
    br__buf_release(&text);
    return err;
}

struct br_error *br__pattern_new(const struct br_value *source, struct br_pattern **out) {
    struct br_pattern *pattern = calloc(1, sizeof *pattern);
    if (!pattern)
        return br_error_no_memory();
    struct br_error *err =
        compile(source->text, source->text + source->length, 0, &pattern->interpreted);
    if (err) {
        free(pattern);
        return err;
    }
    uint32_t options = 0;
    pcre2_pattern_info(pattern->interpreted, PCRE2_INFO_ALLOPTIONS, &options);
    pattern->is_anchored = options & PCRE2_ANCHORED;
    pattern->source = source;
    *out = pattern;
    return NULL;
}

const struct br_value *br__pattern_source(const struct br_pattern *pattern) {
    return pattern->source;
}

static void free_fast_form(struct fast_form *fast) {
    if (!fast)
        return;
    pcre2_code_free(fast->code);
    pcre2_code_free(fast->metered);
    free(fast);
}

void br__pattern_free(struct br_pattern *pattern) {
    if (!pattern)
        return;
    pcre2_code_free(pattern->interpreted);
    free_fast_form(pattern->fast);
    free(pattern);
}

void br__matcher_release(struct br_matcher *matcher) {
    struct br_matcher_state *state = matcher->state;
    if (!state)
        return;
    pcre2_match_data_free(state->data);
    pcre2_match_context_free(state->context);
    pcre2_jit_stack_free(state->stack);
    free(state);
    matcher->state = NULL;
}

static int meter(pcre2_callout_block *step, void *user) {
    struct br_matcher_state *state = user;
    if (step->current_position > state->position)
        state->bytes_left -= (int64_t)(step->current_position - state->position);
    state->position = step->current_position;
    state->bytes_left -= BYTES_PER_STEP;
    return state->bytes_left < 0 ? PCRE2_ERROR_CALLOUT : 0;
}

static bool open_matcher(struct br_matcher *matcher) {
    struct br_matcher_state *state = matcher->state = calloc(1, sizeof *state);
    if (state && (state->data = pcre2_match_data_create(1, NULL)) &&
        (state->context = pcre2_match_context_create(NULL))) {
        pcre2_set_heap_limit(state->context, LARGEST_STACK / BR_KIB);
        pcre2_set_callout(state->context, meter, state);
        return true;
    }
    br__matcher_release(matcher);
    return false;
}

static bool enlarge_stack(struct br_matcher_state *state) {
    if (state->stack || !(state->stack = pcre2_jit_stack_create(BR_MIB, LARGEST_STACK, NULL)))
        return false;
    pcre2_jit_stack_assign(state->context, NULL, state->stack);
    return true;
}

static enum br_match attempt(const pcre2_code *code, struct br_matcher_state *state,
                             const char *text, size_t length, uint64_t steps) {
    pcre2_set_match_limit(state->context, (uint32_t)BR_MIN(steps, UINT32_MAX));
    PCRE2_SPTR subject = (PCRE2_SPTR)(length ? text : "");
    int status;
    do {
        state->bytes_left = (int64_t)steps * BYTES_PER_STEP;
        state->position = 0;
        status =
            pcre2_match(code, subject, length, 0, PCRE2_NO_UTF_CHECK, state->data, state->context);
    } while (status == PCRE2_ERROR_JIT_STACKLIMIT && enlarge_stack(state));
    if (status >= 0 || status == PCRE2_ERROR_NOMATCH)
        return status >= 0 ? BR_MATCH : BR_NO_MATCH;
    return status == PCRE2_ERROR_NOMEMORY ? BR_MATCH_NO_MEMORY : BR_MATCH_TOO_COSTLY;
}

/* Asking PCRE2 leaves no second opinion on what a class holds. False if it gave no answer. */
static bool fill_members(struct br_runs *runs, size_t index, struct br_matcher_state *state) {
    pcre2_code *code = NULL;
    br_error_free(compile(runs->runs[index].atom, runs->runs[index].atom_end, 0, &code));
    bool answered = code;
    for (unsigned char byte = 0; answered && byte < 0x80; byte++) {
        enum br_match match = attempt(code, state, (const char *)&byte, 1, INTERPRETED_STEPS);
        answered = match == BR_MATCH || match == BR_NO_MATCH;
        runs->members[byte] |= (uint32_t)(match == BR_MATCH) << index;
    }
    pcre2_code_free(code);
    return answered;
}

/* False when out of memory. Where the system allows no machine code, it is simply interpreted. */
static bool fill_fast_form(struct fast_form *fast, const struct br_pattern *pattern,
                           struct br_matcher_state *state) {
    const char *source = pattern->source->text, *end = source + pattern->source->length;
    struct br_error *err = compile(source, end, PCRE2_AUTO_CALLOUT, &fast->metered);
    if (err == br_error_no_memory())
        return false;
    br_error_free(err);
    if (!(fast->code = pcre2_code_copy(pattern->interpreted)))
        return false;
    pcre2_jit_compile(fast->code, PCRE2_JIT_COMPLETE);
    pcre2_jit_compile(fast->metered, PCRE2_JIT_COMPLETE);
    br__runs_read(&fast->runs, source, end);
    for (size_t i = 0; i < fast->runs.count; i++)
        if (!fill_members(&fast->runs, i, state))
            fast->runs.count = 0;
    return true;
}

/* Gives that of another thread if it was first. NULL when out of memory. */
BR_COLD static struct fast_form *make_fast_form(struct br_pattern *pattern,
                                                struct br_matcher_state *state) {
    struct fast_form *fast = calloc(1, sizeof *fast), *other = NULL;
    if (fast && fill_fast_form(fast, pattern, state) &&
        atomic_compare_exchange_strong(&pattern->fast, &other, fast))
        return fast;
    free_fast_form(fast);
    return other;
}

static enum br_match search(const struct br_pattern *pattern, const struct fast_form *fast,
                            struct br_matcher_state *state, const char *text, size_t length) {
    uint64_t steps = BR_PATTERN_STEPS + (uint64_t)SPARE_STEPS_PER_BYTE * length;
    uint64_t places = pattern->is_anchored ? 1 : (uint64_t)length + 1;
    uint64_t safe_steps = steps / (places * (length / BYTES_PER_STEP + 1));
    enum br_match match =
        safe_steps ? attempt(fast->code, state, text, length, safe_steps) : BR_MATCH_TOO_COSTLY;
    if (match != BR_MATCH_TOO_COSTLY)
        return match;
    return fast->metered ? attempt(fast->metered, state, text, length, steps)
                         : attempt(fast->code, state, text, length, steps / places);
}

enum br_match br__pattern_match(struct br_pattern *pattern, struct br_matcher *matcher,
                                const char *text, size_t length) {
    if (BR_UNLIKELY(!matcher->state) && !open_matcher(matcher))
        return BR_MATCH_NO_MEMORY;
    struct br_matcher_state *state = matcher->state;
    struct fast_form *fast = atomic_load_explicit(&pattern->fast, memory_order_acquire);
    if (BR_UNLIKELY(!fast)) {
        enum br_match match = BR_MATCH_TOO_COSTLY;
        if (length <= INTERPRETED_LENGTH && pattern->uses++ < INTERPRETED_USES)
            match = attempt(pattern->interpreted, state, text, length, INTERPRETED_STEPS);
        if (match != BR_MATCH_TOO_COSTLY)
            return match;
        if (!(fast = make_fast_form(pattern, state)))
            return BR_MATCH_NO_MEMORY;
    }
    enum br_proof proof = br__runs_prove(&fast->runs, text, length);
    if (proof == BR_UNPROVEN)
        return search(pattern, fast, state, text, length);
    return proof == BR_PROVEN_MATCH ? BR_MATCH : BR_NO_MATCH;
}
