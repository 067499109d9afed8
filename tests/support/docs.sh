#!/usr/bin/env bash
# Usage: docs.sh PAGE URL ORDER  Runs the commands that PAGE shows, below the working folder.
# tests/cli/docs_test.c describes the rules.
set -u

page=$(realpath "$1") url=$2 order=$3
support=$(dirname "$(realpath "$0")") work=$PWD
failures=0

complain() {
    printf '%s:%s: %s\n    %s\n' "${page##*/}" "$command_line" "$1" "$command" >&2
    tail -n 5 "$work/output" | sed 's/^/    | /' >&2
    failures=$((failures + 1))
}

# add_program NAME SCRIPT
add_program() {
    printf '#!/usr/bin/env bash\n%s\n' "$2" >"$work/bin/$1"
    chmod +x "$work/bin/$1"
}

# For a page that builds against the library: <!-- given: install_library -->
# shellcheck disable=SC2317
install_library() {
    "$support/make.sh" install PREFIX="$work/usr"
    export PKG_CONFIG_PATH=$work/usr/lib/pkgconfig LD_LIBRARY_PATH=$work/usr/lib
    add_program cc "exec $(PATH=${PATH#*:} command -v "${CC:-cc}") ${CFLAGS:-} \"\$@\""
}

# For a page that converts images: <!-- given: sample_images -->
# shellcheck disable=SC2317
sample_images() {
    local name
    mkdir -p scans/{2025,2026}
    printf 'P6\n2 2\n255\nredgrnbluwht' >"$work/picture.ppm"
    cwebp -quiet "$work/picture.ppm" -o "$work/picture.webp"
    for name in 2025/harbour 2026/garden '2026/old town'; do
        dwebp -quiet "$work/picture.webp" -o "scans/$name.png" || return
    done
}

to_loopback() { sed -E "s#https?://[^/ ]*example\.org#$url#g"; }
without_times() { sed -E 's/[0-9.]+ m?s\b/TIME/g'; }

check_make_targets() {
    local word words
    read -ra words <<<"${command%%#*}"
    for word in "${words[@]}"; do
        [[ $word =~ ^(sudo|make|-.*|.*=.*|\&\&)$ ]] ||
            grep -qE "^($word|${word%-*}-%):" "$support/../../Makefile" ||
            complain "the Makefile has no target '$word'"
    done
}

check_output() {
    local line printed
    printed=$(without_times <"$work/output")
    while IFS= read -r line; do
        [[ $printed == *"${line%%...*}"* ]] || complain "never printed: $line"
    done < <(printf %s "$shown" | to_loopback | without_times)
}

# run_command WANTED_STATUS  Runs $command in this shell, so that variables and folders carry on.
run_command() {
    local wanted=$1 status script
    : >"$work/output"
    : >"$work/statuses"
    script=$(to_loopback <<<"$command")
    case ${command#sudo } in
    make | make\ *) check_make_targets; return ;;
    git\ * | cd\ batchrun | apt\ * | apt-get\ * | dpkg\ * | man\ * | sbatch\ * | kubectl\ * | *slurm.sh\ *) return ;;
    cat\ *) [[ -z $shown || -e ${command#cat } ]] || printf %s "$shown" | to_loopback >"${command#cat }" ;;
    esac
    if [[ $command == *sudo\ * || ${script//"$url"/} =~ https?:// ]]; then
        complain "it uses sudo, or a host outside example.org"
        return
    fi
    # An earlier line of the block may have moved the samples away.
    cp -an "$work/samples/." "$folder"
    eval "$script" >"$work/output" 2>&1 </dev/null
    status=$?
    if [[ $wanted != 2 ]] && grep -qx 2 "$work/statuses"; then
        complain "a usage error"
    elif [[ $status != "${wanted:-0}" && ($wanted || -z $shown || $status != 1) ]]; then
        complain "exit $status, not ${wanted:-0}"
    fi
    check_output
}

is_unfinished() { [[ $command == *\\ || $(bash -n <<<"$command" 2>&1) ]]; }

# run_block KIND FIRST_LINE_NUMBER LINE...
run_block() {
    local kind=$1 number=$(($2 - 1)) line command='' command_line=$2 shown=''
    [[ -d $folder ]] || cp -a "$work/samples" "$folder"
    cd "$folder" || exit
    eval "$given" >"$work/output" 2>&1 </dev/null || complain "what is given failed"
    for line in "${@:3}"; do
        number=$((number + 1))
        if [[ $command ]] && is_unfinished; then
            command+=$'\n'$line
        elif [[ $kind == console && $line != '$ '* ]]; then
            shown+=$line$'\n'
        elif [[ $line && $line != \#* ]]; then
            [[ -z $command ]] || run_command ''
            command=${line#\$ } command_line=$number shown=''
        fi
    done
    run_command "$last_status"
}

mkdir bin samples
add_program batchrun "${BATCHRUN@Q} \"\$@\"; status=\$?; echo \$status >>${work@Q}/statuses; exit \$status"
# shellcheck disable=SC2016 # ImageMagick is too large to install for its name alone.
add_program convert 'cp -- "$1" "${@: -1}"'
PATH=$work/bin:$PATH
(cd samples && "$support/docs_samples.sh" "$url" "$order") || exit

mapfile -t lines <"$page"
given='' last_status='' skipped='' goes_on='' folder=''
for ((at = 0; at < ${#lines[@]}; at++)); do
    if [[ ${lines[at]} =~ ^\ *\<!--\ (exit|given:|not\ run:)\ (.*)\ --\>$ ]]; then
        case ${BASH_REMATCH[1]} in
        exit) last_status=${BASH_REMATCH[2]} ;;
        given:) given+=${BASH_REMATCH[2]}$'\n' ;;
        *) skipped=yes ;;
        esac
    elif [[ ${lines[at]} == '<!-- goes on -->' ]]; then
        goes_on=yes
    elif [[ ${lines[at]} =~ ^(\ *)\`\`\`(sh|bash|console)$ ]]; then
        indent=${BASH_REMATCH[1]} block_kind=${BASH_REMATCH[2]} first=$((at + 2)) block=()
        while ((++at < ${#lines[@]})) && [[ ${lines[at]} != "$indent\`\`\`" ]]; do
            block+=("${lines[at]#"$indent"}")
        done
        [[ $goes_on ]] || folder=$work/block-$first
        [[ $skipped ]] || (
            run_block "$block_kind" "$first" "${block[@]}"
            ((failures == 0))
        ) || any_failed=yes
        given='' last_status='' skipped='' goes_on=''
    fi
done
[[ -z ${any_failed:-} ]]
