/* Usage: generate SHAPE COUNT PATH. Writes seeded inputs for the benchmarks. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/common.h"

static unsigned below(unsigned bound) {
    return (unsigned)(random() % bound);
}

#define PICK(words) (words)[below(BR_COUNT(words))]

static const char *const names[] = {"Ada",         "Jürgen Groß", "山田 花子", "Zoë",
                                    "Amélie Roux", "Bo",          "Олена",     "Sam O'Neil"};
static const char *const cities[] = {"Lyon",  "München", "東京",  "São Paulo",
                                     "Leeds", "Kraków",  "Austin"};
static const char *const states[] = {"new", "paid", "shipped", "returned"};
static const char *const words[] = {
    "leave",          "at",     "the",  "door",  "fragile", "gift", "wrap", "café",
    "\\\"urgent\\\"", "please", "ring", "twice", "and",     "wait", "for",  "delivery"};

static void write_words(FILE *out, unsigned count) {
    for (unsigned i = 0; i < count; i++)
        fprintf(out, "%s%s", i ? " " : "", PICK(words));
}

static void write_order(FILE *out, unsigned number, unsigned most_lines, bool indented) {
    const char *one = indented ? "\n  " : "", *two = indented ? "\n    " : "";
    const char *three = indented ? "\n      " : "", *space = indented ? " " : "";
    fprintf(out, "{%s\"id\":%s\"ORD-%08u\",%s\"status\":%s\"%s\",", one, space, number, one, space,
            PICK(states));
    fprintf(out, "%s\"created\":%s\"2026-%02u-%02uT10:%02u:00Z\",", one, space, 1 + below(12),
            1 + below(28), below(60));
    fprintf(out, "%s\"customer\":%s{%s\"name\":%s\"%s\",", one, space, two, space, PICK(names));
    fprintf(out, "%s\"email\":%s\"user%u@example.org\",", two, space, below(1000000));
    fprintf(out, "%s\"city\":%s\"%s\"%s},%s\"items\":%s[", two, space, PICK(cities), one, one,
            space);
    for (unsigned i = 0, count = 1 + below(most_lines); i < count; i++) {
        fprintf(out, "%s%s{%s\"sku\":%s\"SKU-%05u\",", i ? "," : "", two, three, space,
                below(100000));
        fprintf(out, "%s\"qty\":%s%u,%s\"price\":%s%u.%02u,", three, space, 1 + below(20), three,
                space, below(500), below(100));
        fprintf(out, "%s\"tags\":%s[\"%s\",%s\"%s\"]%s}", three, space, PICK(words), space,
                PICK(words), two);
    }
    fprintf(out, "%s],%s\"paid\":%s%s,%s\"note\":%s\"", one, one, space,
            below(2) ? "true" : "false", one, space);
    write_words(out, below(12));
    fprintf(out, "\"%s}\n", indented ? "\n" : "");
}

static FILE *create(const char *path) {
    FILE *out = fopen(path, "we");
    if (!out) {
        perror(path);
        exit(1);
    }
    return out;
}

/* With `fan_out`, the files go into a tree that branches that many ways at each of four levels. */
static int write_folder(const char *root, unsigned count, unsigned fan_out) {
    mkdir(root, 0777);
    for (unsigned number = 0; number < count; number++) {
        char path[4096];
        int length = snprintf(path, sizeof path, "%.3000s", root);
        for (int level = 0; fan_out && level < 4; level++) {
            length += sprintf(path + length, "/part-%u", below(fan_out));
            mkdir(path, 0777);
        }
        sprintf(path + length, "/order-%07u.json", number);
        FILE *out = create(path);
        write_order(out, number, 24, number % 2);
        if (fclose(out) != 0)
            return 1;
    }
    return 0;
}

static int write_lines(const char *path, const char *shape, unsigned count) {
    FILE *out = create(path);
    for (unsigned number = 0; number < count; number++) {
        if (strcmp(shape, "strings") == 0) {
            fprintf(out, "{\"id\":%u,\"text\":\"", number);
            write_words(out, 100 + below(1000));
            fputs("\"}\n", out);
        } else if (strcmp(shape, "numbers") == 0) {
            for (unsigned i = 0; i < 200; i++)
                fprintf(out, "%s%s%u.%u", i ? "," : "{\"v\":[", below(2) ? "-" : "", below(200),
                        below(10000000));
            fputs("]}\n", out);
        } else {
            write_order(out, number, 5, false);
        }
    }
    return fclose(out) != 0;
}

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    srandom(1);
    unsigned count = (unsigned)strtoul(argv[2], NULL, 10);
    if (strcmp(argv[1], "folder") == 0 || strcmp(argv[1], "tree") == 0)
        return write_folder(argv[3], count, strcmp(argv[1], "tree") == 0 ? 9 : 0);
    return write_lines(argv[3], argv[1], count);
}
