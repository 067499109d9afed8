/* Usage: tables SHAPE ROWS PATH. Writes seeded CSV, XML and YAML for the benchmarks. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/common.h"

#define PICK(words) (words)[(size_t)random() % BR_COUNT(words)]

static const char *const people[] = {"Ines Duarte", "Søren Kjær", "\"Lee, Min-ji\"",
                                     "Tom Hale",    "李伟",       "Priya Nair"};
static const char *const stages[] = {"new", "paid", "shipped", "returned"};
static const char *const remarks[] = {"", "gift wrap", "", "call first",
                                      "\"ring twice, then wait\""};
static const char *const quoted_remarks[] = {"say \"\"hello\"\", then leave", "two\nlines",
                                             "12\"\" pipe, 3 m", "a, b, c,\r\nd, e", "plain"};

static void write_plain(FILE *out, long number) {
    if (!number)
        fputs("id,status,day,name,email,sku,qty,price,paid,note\n", out);
    fprintf(out, "ORD-%07ld,%s,2026-%02ld-%02ld,%s,", number, PICK(stages), 1 + random() % 12,
            1 + random() % 28, PICK(people));
    fprintf(out, "u%ld@example.org,SKU-%05ld,%ld,", random() % 2000, random() % 100000,
            1 + random() % 20);
    fprintf(out, "%ld.%02ld,%s,%s\n", random() % 500, random() % 100,
            random() % 2 ? "true" : "false", PICK(remarks));
}

static void write_quoted(FILE *out, long number) {
    if (!number)
        fputs("\"id\",\"status\",\"qty\",\"first\",\"second\",\"third\"\r\n", out);
    fprintf(out, "\"ORD-%07ld\",\"%s\",\"%ld\"", number, PICK(stages), random() % 20);
    for (int i = 0; i < 3; i++)
        fprintf(out, ",\"%s\"", PICK(quoted_remarks));
    fputs("\r\n", out);
}

static void write_wide(FILE *out, long number) {
    for (long column = 1; column <= 500; column++)
        fprintf(out, "%s%ld%c", number ? "" : "c", number ? random() % 1000 : column,
                column < 500 ? ',' : '\n');
}

static void write_xml(FILE *out, long number) {
    fprintf(out, "  <order id=\"ORD-%07ld\" status=\"%s\">\n", number, PICK(stages));
    fprintf(out, "    <name>%s &amp; Co</name>\n    <qty>%ld</qty>\n", PICK(people),
            1 + random() % 20);
    fprintf(out, "    <note>%s</note>\n  </order>\n", PICK(remarks));
}

static void write_yaml(FILE *out, long number) {
    fprintf(out, "---\nid: ORD-%07ld\nstatus: %s\n", number, PICK(stages));
    fprintf(out, "customer:\n  name: %s\nitems:\n", PICK(people));
    for (long left = random() % 5; left >= 0; left--)
        fprintf(out, "  - sku: SKU-%05ld\n    qty: %ld\n    tags: [gift, 'keep dry']\n",
                (number + left) % 100000, 1 + random() % 20);
    fprintf(out, "note: %s\n", PICK(remarks));
}

static const struct {
    const char *name, *head, *tail;
    void (*write_row)(FILE *out, long number);
} shapes[] = {
    {"plain", "", "", write_plain},
    {"quoted", "", "", write_quoted},
    {"wide", "", "", write_wide},
    {"xml", "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<orders>\n", "</orders>\n", write_xml},
    {"yaml", "", "", write_yaml},
};

int main(int argc, char **argv) {
    size_t shape = 0;
    while (argc == 4 && shape < BR_COUNT(shapes) && strcmp(shapes[shape].name, argv[1]) != 0)
        shape++;
    FILE *out = argc == 4 && shape < BR_COUNT(shapes) ? fopen(argv[3], "we") : NULL;
    if (!out)
        return 2;
    srandom(1);
    fputs(shapes[shape].head, out);
    for (long number = 0, rows = strtol(argv[2], NULL, 10); number < rows; number++)
        shapes[shape].write_row(out, number);
    fputs(shapes[shape].tail, out);
    return fclose(out) != 0;
}
