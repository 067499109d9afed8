/* Reports as promtool and a headless Chromium read them. */
#include <unistd.h>

#include "support/cli.h"

#define HOSTILE "\"$FIXTURES/../tests/support/hostile.sh\" "

static const char *const textfiles[] = {
    HOSTILE "--report r.prom",
    HOSTILE "--report $'a \"b\"\\\\\\n\\xff.prom' --shard 1/1",
    "batchrun . --allow-empty --report r.prom",
    "echo 60 | batchrun --deadline 100ms --report r.prom -- sleep",
};

START_TEST(promtool_has_no_complaint) {
    sh("%s", textfiles[_i]);
    assert_contains(sh("cat *.prom").out, "\nbatchrun_items{");
    assert_status(sh("cat *.prom | promtool check metrics"), 0);
}
END_TEST

/* Opens r.html, and gives the value of a JavaScript expression there, as JSON. */
static const struct br_value *in_browser(const char *expression) {
    write_file("driven.html",
               text_of("%s<script>\n"
                       "const all = selector => [...document.querySelectorAll(selector)];\n"
                       "const shown = selector => all(selector).filter(e => e.checkVisibility())"
                       ".map(e => e.textContent);\n"
                       "const type = text => { filter.focus(); filter.select();"
                       " document.execCommand(text ? 'insertText' : 'delete', false, text); };\n"
                       "addEventListener('load', () => document.body.dataset.result ="
                       " encodeURIComponent(JSON.stringify(%s)));\n</script>",
                       read_file("r.html", NULL), expression));
    struct run run =
        sh("HOME=$PWD chromium --headless --disable-gpu --no-first-run --user-data-dir=profile "
           "--disable-background-networking --disable-component-update --disable-sync "
           "--host-resolver-rules='MAP * ~NOTFOUND' %s --dump-dom driven.html >dom &&"
           "printf %%b \"$(grep -oP '<body data-result=\"\\K[^\"]*' dom | sed 's/%%/\\\\x/g')\"",
           geteuid() == 0 ? "--no-sandbox" : "");
    ck_assert_msg(*run.out, "the page gave no result: %.1500s", run.err);
    return parse_json(run.out);
}

START_TEST(users_text_stays_text_in_the_page) {
    assert_status(sh(HOSTILE "--report r.html"), 1);
    const struct br_value *page =
        in_browser("(type('exit'), {injected: 'injected' in window, images: all('img').length,"
                   " scripts: all('script').length, names: shown('li .name'),"
                   " requests: performance.getEntriesByType('resource').length,"
                   " nested: all('.name *, .title *, .problems *').length})");
    assert_field(page, "injected", "false");
    assert_field(page, "images", "0");
    assert_field(page, "scripts", "3");
    assert_field(page, "nested", "0");
    assert_field(page, "requests", "0");
    assert_contains(field(page, "names.*"), "</script><img src=x onerror=");
    assert_contains(field(page, "names.*"), "]]>&amp;<!--{{digest}}");
    assert_contains(field(page, "names.*"), "and \\u001b[31m\xef\xbf\xbf\\u202e");
}
END_TEST

START_TEST(the_filter_narrows_by_name_message_and_code) {
    write_file("Comma.json", "[1,]");
    write_file("good.json", "1");
    assert_status(sh("{ seq -f gone-%%g 30; ls *.json; } | batchrun --report r.html"), 1);
    const struct br_value *page = in_browser(
        "{headline: shown('h1'), counts: shown('.count'), charts: shown('#charts h2').length,"
        " expanded: (all('button')[0].click(), shown('li:not(#next li)').length),"
        " found: ['comma.JSON', 'trailing', 'not-found gone-30', 'good', ''].map(text =>"
        " (type(text), shown('li .name').join())), note: (type('gone-1'), shown('#listed'))}");
    assert_field(page, "headline.0", "31 of 32 items failed");
    assert_field(page, "counts.*", "30 1");
    assert_field(page, "charts", "2");
    assert_field(page, "expanded", "31");
    assert_field(page, "found.*",
                 "Comma.json Comma.json gone-30  gone-1,gone-2,gone-3,gone-4,gone-5,Comma.json");
    assert_field(page, "note.0", "11 of 31 listed failures match.");
}
END_TEST

START_TEST(a_large_page_says_what_it_left_out) {
    assert_status(sh("seq -f gone-%%.0f 50000 | batchrun --report r.html"), 1);
    const struct br_value *page =
        in_browser("{notes: shown('#listed, .unlisted'), rows: all('li:not(#next li)').length}");
    assert_contains(field(page, "notes.0"), " of 50,000 are listed and searched");
    assert_contains(field(page, "notes.1"), " more with this cause are not on this page");
    assert_field(page, "rows", "5");
}
END_TEST

static const struct {
    const char *command, *shown;
} pages[] = {
    {"seq 2 | batchrun --report r.html -- true",
     "All 2 items are good Progress over time Time per item Slowest items"},
    {"batchrun . --allow-empty --report r.html", "No items"},
    {"seq 40 | batchrun --shard 1/2 --report s.json -- true; batchrun --merge s.*.json --report "
     "r.html",
     "This run is incomplete. A source broke off, or a shard is missing. Items that never began "
     "are "
     "not counted here. What to do next Time per item Slowest items"},
};

START_TEST(a_page_shows_only_the_parts_that_apply) {
    sh("%s", pages[_i].command);
    assert_field(in_browser("shown('h1.good, #stopped, h2')"), "*", pages[_i].shown);
}
END_TEST

START_TEST(the_page_advises_and_lists_tables_and_unchecked_files) {
    write_file("in/a.csv", "id;name\n1;x\n1;y\n");
    write_file("in/b.bin", "");
    assert_status(sh("batchrun in --report r.html"), 0);
    const struct br_value *page = in_browser(
        "{next: shown('#next b'), read: shown('#only-read .name'), tables: shown('#tables td')}");
    assert_field(page, "next.*", "1 file only read.");
    assert_field(page, "read.*", "in/b.bin");
    assert_contains(field(page, "tables.*"),
                    "in/a.csv csv, 2 rows, separated by \";\", header on line 1");
    assert_status(sh("batchrun --records in/a.csv --key id --report r.html"), 1);
    page = in_browser("{next: shown('#next li'), counts: shown('#counts div'),"
                      " tables: shown('#tables td')}");
    assert_field(page, "tables.*", "in/a.csv csv, separated by \";\", header on line 1");
    assert_contains(field(page, "next.0"), "--repeats");
    assert_contains(field(page, "counts.*"), "duplicates");
}
END_TEST

START_TEST(advice_leads_to_its_failures) {
    write_file("not-found.json", "[1,]");
    assert_status(sh("printf 'not-found.json\\ngone\\n' | batchrun --report r.html"), 1);
    const struct br_value *page =
        in_browser("all('#next a').map(a => (a.click(), a.textContent + '=' + shown('li .name')))");
    assert_field(page, "*", "syntax=not-found.json not-found=gone");
}
END_TEST

START_TEST(columns_with_two_date_orders_are_shown_as_such) {
    write_file("a.csv", "eu,us\n13/04/2026,04/13/2026\n");
    write_file("s.json",
               "{\"additionalProperties\": {\"type\": \"string\", \"format\": \"date\"}}");
    assert_status(sh("batchrun a.csv --schema s.json --report r.html"), 0);
    assert_contains(field(in_browser("shown('#tables td')"), "*"), "day first in some columns");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_page_advises_and_lists_tables_and_unchecked_files);
    tcase_add_test(tests, advice_leads_to_its_failures);
    tcase_add_test(tests, columns_with_two_date_orders_are_shown_as_such);
    add_table_test(tests, promtool_has_no_complaint, textfiles);
    tcase_add_test(tests, users_text_stays_text_in_the_page);
    tcase_add_test(tests, the_filter_narrows_by_name_message_and_code);
    tcase_add_test(tests, a_large_page_says_what_it_left_out);
    add_table_test(tests, a_page_shows_only_the_parts_that_apply, pages);
}
