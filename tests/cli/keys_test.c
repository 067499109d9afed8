/* --key in a run whose items are files. */
#include "support/cli.h"
#include "support/workbook.h"

#define AT "failed.*.error.line"

/* Each has the keys 1, 2 and 1. */
static const struct {
    const char *name, *text, *options, *line, *column, *first;
} formats[] = {
    {"a.csv", "note,ID\n\"x\ny\",1\nz,2\n\n\"\"\"\",\"1\"\n", "", "6", "1", "line 2 of a.csv"},
    {"a.tsv", "id\tv\n1\ta\n2\tb\n1\tc\n", "", "4", "1", "line 2 of a.tsv"},
    {"a.jsonl", "{\"id\":1}\n{\"id\":2}\n {\"id\":\"1\"}\n", "", "3", "2", "line 1 of a.jsonl"},
    {"a.txt", "{\"id\":1}{\"id\":2}\n{\"id\":1.0}", "--format json-stream", "2", "1", "line 1 of"},
    {"a.json", "\n[{\"id\":1},\n{\"id\":2}, {\"id\":1}]", "", "3", "11", "line 2 of a.json"},
    {"a.jsonc", "[{\"id\":1}, // one\n{\"id\":2}, {\"id\":1},]", "", "2", "11", "line 1 of"},
    {"a.yaml", "id: 1\n---\nid: 2\n---\nid: 1\n---\n", "", "5", "1", "line 1 of a.yaml"},
};

START_TEST(a_repeated_key_fails_its_file_and_names_the_first) {
    write_file(formats[_i].name, formats[_i].text);
    write_file("any.schema", "{}");
    static const char *const extras[] = {"", "--schema any.schema", "--hash sha256"};
    for (size_t i = 0; i < BR_COUNT(extras); i++) {
        assert_status(
            sh("batchrun --key id %s %s %s", formats[_i].options, extras[i], formats[_i].name), 1);
        assert_field(report(), "failed.*.error.code", "duplicate");
        assert_field(report(), AT, formats[_i].line);
        assert_field(report(), "failed.0.error.column", formats[_i].column);
        assert_contains(field(report(), "failed.0.error.message"), formats[_i].first);
    }
}
END_TEST

START_TEST(a_single_document_is_one_record) {
    write_file("in/a.json", "\n{\"id\": 7}");
    write_file("in/b.toml", "id = 7\n");
    write_file("in/c.json", "{\"id\": \"007\"}");
    write_file("in/d.json", "[]");
    assert_status(sh("batchrun --key id in"), 1);
    assert_field(report(), "failed.*.item", "in/b.toml");
    assert_field(report(), "failed.0.error.message", "has the same key as line 2 of in/a.json");
}
END_TEST

START_TEST(members_and_sheets_are_named) {
    write_file("m.csv", "id,v\n5,a\n6,b\n");
    write_file("n.jsonl", "{\"id\":8}\n{\"id\":6}\n");
    write_grid("b.xlsx", "id|v\n9|a\n5|b");
    write_file("c.csv", "id,v\n9,a\n");
    assert_status(sh("tar czf a.tgz m.csv n.jsonl && batchrun --key id a.tgz b.xlsx c.csv"), 1);
    assert_field(report(), AT, "2 3 2");
    assert_field(report(), "failed.0.error.member", "n.jsonl");
    assert_field(report(), "failed.*.error.message",
                 "has the same key as line 3 of a.tgz/m.csv "
                 "Orders!A3: has the same key as line 2 of a.tgz/m.csv "
                 "has the same key as row 2 of b.xlsx");
}
END_TEST

START_TEST(a_key_may_have_several_fields_and_pointers) {
    write_file("a.csv", "shop,note,sku,more\n1,x,23,\n12,x,3,\n23,x,1,\n");
    write_file("b.jsonl", "{\"sku\":3,\"shop\":12}\n");
    assert_status(sh("batchrun --key shop,sku a.csv"), 0);
    assert_status(sh("batchrun --key /shop,/sku a.csv b.jsonl"), 1);
    assert_field(report(), "failed.*.error.message", "has the same key as line 3 of a.csv");
}
END_TEST

START_TEST(no_record_passes_without_a_key) {
    write_file("in/a.csv", "v,id\na,1\nb, \n");
    write_file("in/b.csv", "v,w\na,1\n");
    write_file("in/c.json", "[{\"id\":2},\n{\"id\":null}]");
    write_file("in/d.xml", "<id>1</id>");
    assert_status(sh("batchrun --key id in"), 1);
    assert_field(report(), "failed.*.error.code", "schema schema schema unsupported");
    assert_field(report(), AT, "3 2 2 -");
}
END_TEST

START_TEST(a_record_that_the_schema_refuses_still_has_its_key) {
    write_file("s.json",
               "{\"properties\":{\"id\":{\"type\":\"integer\"},\"v\":{\"maxLength\":1}}}");
    write_file("a.csv", "id,v\n007,long\n");
    write_file("cut.json", "{");
    write_file("b.csv", "id,v\n7,a\n");
    assert_status(sh("batchrun --key id --schema s.json a.csv cut.json b.csv"), 1);
    assert_field(report(), "failed.*.error.code", "schema syntax duplicate");
}
END_TEST

/* The date that settles the order comes too late for the first pass. */
START_TEST(a_table_that_is_read_twice_has_its_keys_once) {
    write_file("s.json", "{\"properties\":{\"day\":{\"type\":\"string\",\"format\":\"date\"}}}");
    assert_status(sh("{ echo id,day; seq -f '%%g,2026-01-02' 40000; echo a,01/02/2026; "
                     "echo b,25/02/2026; } >a.csv; batchrun --key id --schema s.json a.csv"),
                  0);
}
END_TEST

START_TEST(resuming_compares_with_files_that_were_good) {
    write_file("in/b.csv", "id,v\n1,a\n");
    assert_status(sh("batchrun --key id --resume in"), 0);
    write_file("in/c.csv", "id,v\n1,a\n");
    assert_status(sh("batchrun --key id --resume in"), 1);
    assert_field(report(), "failed.*.item", "in/c.csv");
    write_file("in/a.csv", "id,v\n1,a\n");
    assert_status(sh("batchrun --key id --resume in"), 1);
    assert_field(report(), "failed.*.item", "in/b.csv in/c.csv");
}
END_TEST

START_TEST(files_move_once_their_keys_are_compared) {
    write_file("in/a.csv", "id,v\n1,a\n");
    write_file("in/b.csv", "id,v\n1,b\n");
    assert_status(sh("batchrun --key id in --move-good done --move-failed bad"), 1);
    ck_assert(file_exists("done/a.csv") && file_exists("bad/b.csv"));
}
END_TEST

START_TEST(a_run_that_stops_calls_no_duplicate_good) {
    assert_status(sh("mkdir in; for i in {100..399}; do echo '{\"id\":1}' >in/$i.json; done; "
                     "echo { >in/150.json"),
                  0);
    static const char *const stops[] = {"--max-failures 1", "--max-failures 70"};
    for (size_t i = 0; i < BR_COUNT(stops); i++) {
        ck_assert_int_ne(sh("batchrun --key id --limit 8 %s in", stops[i]).status, 2);
        const char *good = field(report(), "good.*.item");
        ck_assert_msg(!strchr(good, ' ') && strcmp(good, "in/100.json") <= 0, "good: %s", good);
        ck_assert_str_ne(field(report(), "summary.failed"), "0");
    }
}
END_TEST

static const char *const refused[] = {"--shard 1/2", "--post http://127.0.0.1:1/ --dry-run",
                                      "-- true", "--resume --move-good done"};

START_TEST(what_cannot_honour_it_is_refused) {
    write_file("a.csv", "id,v\n1,a\n");
    struct run run = sh("batchrun a.csv --key id %s", refused[_i]);
    assert_status(run, 2);
    assert_contains(run.err, "key");
}
END_TEST

START_TEST(records_keep_the_cells_that_are_not_in_the_key) {
    write_file("a.csv", "v,id,w\na,1,b\nc,1,d\n");
    struct run run = sh("batchrun --records --key id a.csv -- echo {v} {w}");
    assert_status(run, 1);
    ck_assert_str_eq(run.out, "a b\n");
    assert_status(sh("batchrun --records --key id a.csv"), 1);
    assert_field(report(), "failed.*.item", "a.csv#2");
}
END_TEST

enum { FILES = 6, KEYS = 200000, LARGE_FILE = 5 << 20, KEPT_PROBLEMS = 20 };

struct model {
    struct random random;
    struct {
        const char *file;
        unsigned line;
    } first[KEYS];
    unsigned used;
};

/* What a file's entry in the report should say. */
struct verdict {
    const char *name;
    unsigned count;
    struct br_buf lines, messages;
};

static unsigned draw_key(struct model *model, struct verdict *verdict, unsigned line,
                         unsigned rarity) {
    if (!model->used || random_below(&model->random, rarity)) {
        ck_assert_uint_lt(model->used, KEYS);
        model->first[model->used].file = verdict->name;
        model->first[model->used].line = line;
        return model->used++;
    }
    unsigned key = (unsigned)random_below(&model->random, model->used);
    const char *space = verdict->count ? " " : "";
    if (verdict->count++ < KEPT_PROBLEMS) {
        br__buf_printf(&verdict->lines, "%s%u", space, line);
        br__buf_printf(&verdict->messages, "%shas the same key as line %u of %s", space,
                       model->first[key].line, model->first[key].file);
    }
    return key;
}

/* A cell holds lines that look like rows with a used key, to mislead a part that starts in it. */
static unsigned add_row(struct br_buf *text, unsigned key, struct random *random) {
    unsigned lines = (unsigned)random_below(random, 300);
    br__buf_printf(text, "%u,\"", key);
    for (unsigned i = 0; i < lines; i++)
        br__buf_add_text(text, "\n0,row");
    br__buf_add_text(text, "\"\n");
    return lines + 1;
}

static void write_records(struct model *model, struct verdict *verdict, size_t size) {
    static const unsigned rarities[] = {3, 1000, 1000, 1000000};
    unsigned rarity = rarities[random_below(&model->random, BR_COUNT(rarities))];
    bool is_table = strstr(verdict->name, ".csv"), is_yaml = strstr(verdict->name, ".yaml");
    struct br_buf text = {0};
    br__buf_add_text(&text, is_table ? "id,note\n" : "");
    for (unsigned line = 1 + is_table + is_yaml; text.length < size;) {
        unsigned key = draw_key(model, verdict, line, rarity);
        if (is_table) {
            line += add_row(&text, key, &model->random);
        } else {
            br__buf_printf(&text, "%s{\"id\": %u, \"note\": \"%900s\"}\n", is_yaml ? "---\n" : "",
                           key, "");
            line += 1 + is_yaml;
        }
    }
    write_file(verdict->name, br__buf_text(&text));
    br__buf_release(&text);
}

static void assert_verdicts(struct verdict *verdicts) {
    const struct br_value *all = report();
    unsigned failed = 0;
    for (struct verdict *verdict = verdicts; verdict < verdicts + FILES; verdict++) {
        if (!verdict->count)
            continue;
        const char *entry = text_of("failed.%u", failed++);
        const char *problems = verdict->count > 1 ? "problems.*" : "error";
        assert_field(all, text_of("%s.item", entry), verdict->name);
        assert_field(all, text_of("%s.%s.line", entry, problems), br__buf_text(&verdict->lines));
        assert_field(all, text_of("%s.%s.message", entry, problems),
                     br__buf_text(&verdict->messages));
        if (verdict->count > 1)
            assert_field(all, text_of("%s.problem_count", entry), text_of("%u", verdict->count));
    }
    assert_field(all, "summary.failed", text_of("%u", failed));
    assert_field(all, "summary.good", text_of("%u", FILES - failed));
}

START_TEST(duplicates_are_those_of_a_model_at_any_limit) {
    static const char *const extensions[] = {"csv", "jsonl", "yaml"};
    static struct model model;
    model = (struct model){.random = {(uint64_t)_i + 1}};
    struct verdict verdicts[FILES] = {0};
    for (unsigned i = 0; i < FILES; i++) {
        verdicts[i].name = text_of("in/%u.%s", i, extensions[(i + (unsigned)_i) % 3]);
        size_t size = 100 + random_below(&model.random, 20000);
        write_records(&model, &verdicts[i], i == 0 || i == 4 ? LARGE_FILE : size);
    }
    for (unsigned limit = 1; limit < 10; limit *= 3) {
        sh("batchrun --key id --limit %u in", limit);
        assert_verdicts(verdicts);
    }
    for (unsigned i = 0; i < FILES; i++) {
        br__buf_release(&verdicts[i].lines);
        br__buf_release(&verdicts[i].messages);
    }
}
END_TEST

void add_tests(TCase *tests) {
    add_table_test(tests, a_repeated_key_fails_its_file_and_names_the_first, formats);
    tcase_add_test(tests, a_single_document_is_one_record);
    tcase_add_test(tests, members_and_sheets_are_named);
    tcase_add_test(tests, a_key_may_have_several_fields_and_pointers);
    tcase_add_test(tests, no_record_passes_without_a_key);
    tcase_add_test(tests, a_record_that_the_schema_refuses_still_has_its_key);
    tcase_add_test(tests, a_table_that_is_read_twice_has_its_keys_once);
    tcase_add_test(tests, resuming_compares_with_files_that_were_good);
    tcase_add_test(tests, files_move_once_their_keys_are_compared);
    tcase_add_test(tests, a_run_that_stops_calls_no_duplicate_good);
    add_table_test(tests, what_cannot_honour_it_is_refused, refused);
    tcase_add_test(tests, records_keep_the_cells_that_are_not_in_the_key);
    tcase_add_loop_test(tests, duplicates_are_those_of_a_model_at_any_limit, 0, 3);
}
