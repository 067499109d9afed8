/* Usage: make-manual NAME. It runs during the build, and is no part of the command. */
#include <stdio.h>
#include <string.h>

#include "manual.h"

static const struct {
    const char *name;
    void (*print)(void);
} files[] = {
    {"batchrun.1", print_man_page},           {"options.md", print_reference},
    {"batchrun.bash", print_bash_completion}, {"_batchrun", print_zsh_completion},
    {"batchrun.fish", print_fish_completion},
};

void print_escaped(const char *text, const char *special) {
    for (; *text; text++)
        printf("%s%c", strchr(special, *text) ? "\\" : "", *text);
}

void print_spellings(const struct option_row *row, const char *before, const char *after,
                     const char *separator, const char *special) {
    struct spelling spellings[MOST_SPELLINGS];
    for (size_t i = 0, count = option_spellings(row, spellings); i < count; i++) {
        printf("%s%s", i ? separator : "", before);
        print_escaped(spellings[i].text, special);
        fputs(after, stdout);
    }
}

int main(int argc, char **argv) {
    for (size_t i = 0; argc == 2 && i < COUNT(files); i++) {
        if (strcmp(argv[1], files[i].name) == 0) {
            files[i].print();
            return fflush(stdout) != 0 || ferror(stdout);
        }
    }
    fputs("usage: make-manual NAME, where NAME is one of:", stderr);
    for (size_t i = 0; i < COUNT(files); i++)
        fprintf(stderr, " %s", files[i].name);
    fputc('\n', stderr);
    return 2;
}
