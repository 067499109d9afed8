#include "schema/strings/punycode.h"

#include "base/ascii.h"

enum { BASE = 36, T_MIN = 1, T_MAX = 26, SKEW = 38, DAMP = 700, FIRST_BIAS = 72, FIRST_CODE = 128 };

static uint64_t threshold(uint64_t k, uint64_t bias) {
    return k <= bias ? T_MIN : BR_MIN(k - bias, T_MAX);
}

static uint64_t adapt(uint64_t delta, size_t count, bool is_first) {
    delta /= is_first ? DAMP : 2;
    delta += delta / count;
    uint64_t k = 0;
    for (; delta > (BASE - T_MIN) * T_MAX / 2; k += BASE)
        delta /= BASE - T_MIN;
    return k + (BASE - T_MIN + 1) * delta / (delta + SKEW);
}

static bool read_delta(const char **at, const char *end, uint64_t bias, uint64_t *delta) {
    *delta = 0;
    for (uint64_t k = BASE, weight = 1;
         *at < end && br__ascii_is_alnum(**at) && weight < UINT32_MAX; k += BASE) {
        char byte = *(*at)++;
        uint64_t digit = (uint64_t)(byte <= '9' ? byte - '0' + 26 : (byte | 0x20) - 'a');
        *delta += digit * weight;
        if (digit < threshold(k, bias))
            return true;
        weight *= BASE - threshold(k, bias);
    }
    return false;
}

bool br__punycode_decode(const char *text, const char *end, struct br_label *label) {
    const char *hyphen = memrchr(text, '-', (size_t)(end - text));
    label->count = 0;
    if (hyphen && hyphen > text) {
        while (text < hyphen)
            label->characters[label->count++] = (unsigned char)*text++;
        text++;
    }
    size_t basic = label->count;
    for (uint64_t code = FIRST_CODE, bias = FIRST_BIAS, place = 0, delta; text < end; place++) {
        if (!read_delta(&text, end, bias, &delta))
            return false;
        bias = adapt(delta, label->count + 1, label->count == basic);
        code += (place + delta) / (label->count + 1);
        place = (place + delta) % (label->count + 1);
        if (code > 0x10ffff)
            return false;
        uint32_t *slot = &label->characters[place];
        memmove(slot + 1, slot, (label->count++ - place) * sizeof *slot);
        *slot = (uint32_t)code;
    }
    return label->count > basic;
}

static size_t delta_length(uint64_t delta, uint64_t bias) {
    size_t length = 1;
    for (uint64_t k = BASE; delta >= threshold(k, bias); k += BASE, length++)
        delta = (delta - threshold(k, bias)) / (BASE - threshold(k, bias));
    return length;
}

static uint32_t lowest_from(const struct br_label *label, uint32_t least) {
    uint32_t lowest = UINT32_MAX;
    for (size_t i = 0; i < label->count; i++)
        if (label->characters[i] >= least)
            lowest = BR_MIN(lowest, label->characters[i]);
    return lowest;
}

size_t br__punycode_length(const struct br_label *label) {
    size_t basic = 0;
    for (size_t i = 0; i < label->count; i++)
        basic += label->characters[i] < FIRST_CODE;
    size_t length = basic + (basic > 0), done = basic;
    uint64_t delta = 0, bias = FIRST_BIAS;
    for (uint32_t code = FIRST_CODE; done < label->count; code++, delta++) {
        uint32_t next = lowest_from(label, code);
        delta += (uint64_t)(next - code) * (done + 1);
        code = next;
        for (size_t i = 0; i < label->count; i++) {
            delta += label->characters[i] < code;
            if (label->characters[i] != code)
                continue;
            length += delta_length(delta, bias);
            bias = adapt(delta, done + 1, done == basic);
            delta = 0;
            done++;
        }
    }
    return length;
}
