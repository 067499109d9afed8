/* Completion for bash, zsh and fish: options, their values, sources, and the command after --. */
#include <stdio.h>
#include <string.h>

#include "manual.h"

enum value_kind { NO_VALUE, ANY_TEXT, A_FILE, A_FOLDER, A_CHOICE, KIND_COUNT };

static enum value_kind kind_of(const struct option_row *row) {
    if (!row->argument)
        return NO_VALUE;
    if (option_choices(row))
        return A_CHOICE;
    if (strstr(row->argument, "FILE"))
        return A_FILE;
    return strstr(row->argument, "DIR") ? A_FOLDER : ANY_TEXT;
}

static void print_bash_case(const struct option_row *row) {
    static const char *const actions[KIND_COUNT] = {
        [ANY_TEXT] = "compopt +o default 2>/dev/null",
        [A_FILE] = ":",
        [A_FOLDER] = "compopt +o default -o dirnames 2>/dev/null",
    };
    fputs("    ", stdout);
    print_spellings(row, "", "", " | ", "");
    if (kind_of(row) == A_CHOICE)
        printf(") _batchrun_offer -W '%s' ;;\n", option_choices(row));
    else
        printf(") %s ;;\n", actions[kind_of(row)]);
}

/* Where nothing is offered, "-o default" completes file names, and quotes them as bash does. */
void print_bash_completion(void) {
    puts("# shellcheck shell=bash\n"
         "_batchrun_offer() {\n"
         "    mapfile -t COMPREPLY < <(compgen \"$@\" -- \"$word\")\n"
         "}\n\n"
         "_batchrun() {\n"
         "    local word=$2 option=$3 i\n"
         "    COMPREPLY=()\n"
         "    for ((i = 1; i < COMP_CWORD; i++)); do\n"
         "        [[ ${COMP_WORDS[i]} == -- ]] || continue\n"
         "        ((i + 1 < COMP_CWORD)) || _batchrun_offer -c\n"
         "        return 0\n"
         "    done\n"
         "    [[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}\n"
         "    case $option in");
    for (size_t i = 0; i < option_row_count; i++)
        if (option_rows[i].argument)
            print_bash_case(&option_rows[i]);
    fputs("    *) [[ $word != -* ]] || _batchrun_offer -W '", stdout);
    for (size_t i = 0; i < option_row_count; i++)
        print_spellings(&option_rows[i], "", " ", "", "");
    puts("' ;;\n    esac\n    return 0\n}\n\ncomplete -o default -F _batchrun batchrun");
}

static void print_zsh_spec(const struct option_row *row, const char *spelling) {
    static const char *const actions[KIND_COUNT] = {
        [ANY_TEXT] = " ", [A_FILE] = "_files", [A_FOLDER] = "_files -/"};
    const char *joiner = spelling[1] == '-' ? "=" : "+";
    printf("    \"*%s%s[", spelling, row->argument ? joiner : "");
    print_escaped(option_help(row), "[]\"$`\\");
    putchar(']');
    if (row->argument) {
        putchar(':');
        print_escaped(row->argument, ":");
        if (kind_of(row) == A_CHOICE)
            printf(":(%s)", option_choices(row));
        else
            printf(":%s", actions[kind_of(row)]);
    }
    puts("\" \\");
}

void print_zsh_completion(void) {
    puts("#compdef batchrun\n\n"
         "local dashes=${words[(i)--]}\n"
         "if ((dashes < CURRENT)); then\n"
         "    shift $dashes words\n"
         "    ((CURRENT -= dashes))\n"
         "    _normal\n"
         "    return\n"
         "fi\n\n"
         "_arguments -s \\");
    for (size_t i = 0; i < option_row_count; i++) {
        struct spelling spellings[MOST_SPELLINGS];
        for (size_t j = 0, count = option_spellings(&option_rows[i], spellings); j < count; j++)
            print_zsh_spec(&option_rows[i], spellings[j].text);
    }
    puts("    '*:source:_files'");
}

static void print_fish_line(const struct option_row *row) {
    static const char *const actions[KIND_COUNT] = {[NO_VALUE] = "",
                                                    [ANY_TEXT] = " -x",
                                                    [A_FILE] = " -r -F",
                                                    [A_FOLDER] =
                                                        " -x -a '(__fish_complete_directories)'"};
    fputs("complete -c batchrun -n 'not __batchrun_in_command'", stdout);
    struct spelling spellings[MOST_SPELLINGS];
    for (size_t i = 0, count = option_spellings(row, spellings); i < count; i++) {
        bool is_long = spellings[i].text[1] == '-';
        printf(" -%c %s", is_long ? 'l' : 's', spellings[i].text + 1 + is_long);
    }
    if (kind_of(row) == A_CHOICE)
        printf(" -x -a '%s'", option_choices(row));
    else
        fputs(actions[kind_of(row)], stdout);
    fputs(" -d '", stdout);
    print_escaped(option_help(row), "'\\");
    puts("'");
}

void print_fish_completion(void) {
    puts("function __batchrun_in_command\n"
         "    contains -- -- (commandline -opc)\n"
         "end\n\n"
         "function __batchrun_complete_command\n"
         "    set -l words (commandline -opc)\n"
         "    set -e words[1..(contains -i -- -- $words)]\n"
         "    complete -C (string join -- ' ' (string escape -- $words) (commandline -ct))\n"
         "end\n\n"
         "complete -c batchrun -n __batchrun_in_command -f -a '(__batchrun_complete_command)'");
    for (size_t i = 0; i < option_row_count; i++)
        print_fish_line(&option_rows[i]);
}
