#include "base/formula.h"

#include <string.h>

#include "base/ascii.h"
#include "base/common.h"

bool br__looks_like_formula(const char *text, size_t length) {
    static const bool signs[256] = {['='] = true,  ['+'] = true,  ['-'] = true, ['@'] = true,
                                    ['\t'] = true, ['\r'] = true, ['\n'] = true};
    static const char wide_signs[][4] = {"\uff1d", "\uff0b", "\uff0d", "\uff20"};
    for (size_t i = 0; length >= 3 && *text & 0x80 && i < BR_COUNT(wide_signs); i++)
        if (memcmp(text, wide_signs[i], 3) == 0)
            return true;
    return signs[(unsigned char)*text];
}

bool br__is_live_formula(const char *text, size_t length) {
    if (!length || !br__looks_like_formula(text, length))
        return false;
    bool has_name = false;
    for (const char *at = text; at < text + length; at++) {
        if (has_name && (*at == '(' || *at == '|' || *at == '!'))
            return true;
        /* Functions have other names in other languages, so any byte beyond ASCII counts. */
        has_name |= br__ascii_is_letter(*at) || *at & 0x80;
    }
    return *text == '=';
}
