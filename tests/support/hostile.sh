#!/usr/bin/env bash
# Usage: hostile.sh BATCHRUN_OPTION...  Runs six items whose names and messages try to be markup,
# formulas or bytes that no form can hold. All but the first fail, with their name as the message.
names=(
    'good, "quoted"'
    '=1+1'
    '</script><img src=x onerror="window.injected=1"><script>window.injected=1</script>'
    ']]>&amp;<!--{{digest}}'
    $'two\nlines\tand \e[31m\xef\xbf\xbf\xe2\x80\xae'
    $'caf\xe9\\'
)
printf '%s\0' "${names[@]}" |
    batchrun -0 "$@" --shell 'case {} in good*) ;; *) printf %s {} >&2; exit 3 ;; esac'
