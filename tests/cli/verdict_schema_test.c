/* Schemas and lists that could give a wrong verdict in silence. */
#include "support/cli.h"

#define DRAFT_4 "\"$schema\": \"http://json-schema.org/draft-04/schema#\", "
#define DRAFT_7 "\"$schema\": \"http://json-schema.org/draft-07/schema#\", "

struct schema_case {
    const char *schema, *words;
};

static struct run check_against(const char *schema) {
    write_file("a.json", "{}");
    write_file("typo.json", "{\"tpye\": \"string\"}");
    write_file("s.json", schema);
    return sh("batchrun a.json --schema s.json");
}

static const struct schema_case empty_by_mistake[] = {
    {"{\"requird\": [\"id\"]}", "s.json:1:2: this schema would pass everything: \"requird\" is not "
                                "a keyword; did you mean \"required\"?"},
    {"{\"title\": \"t\", \"owner\": 1, \"Type\": \"array\"}", "did you mean \"type\"?"},
    {"{\"fields\": [{\"name\": \"id\", \"type\": \"integer\"}]}", "Table Schema"},
    {"{\"openapi\": \"3.1.0\", \"paths\": {}}", "#/components/schemas/NAME"},
    {"{\"customer\": \"Ann\", \"format\": \"A4\"}", "\"customer\" is not a JSON Schema keyword"},
    {"{\"$defs\": {\"a\": {\"type\": \"string\"}}}", "\"$ref\": \"#/$defs/NAME\""},
    {"{" DRAFT_4 "\"const\": 1}", "\"const\" has no effect in draft 4"},
    {"{\"format\": \"datetime\"}", "did you mean \"date-time\"?"},
    {"{\"$ref\": \"typo.json\"}", "typo.json:1:2: this schema would pass everything"},
};

START_TEST(a_schema_that_asserts_nothing_by_mistake_is_refused) {
    struct run run = check_against(empty_by_mistake[_i].schema);
    assert_status(run, 2);
    assert_contains(run.err, empty_by_mistake[_i].words);
}
END_TEST

static const struct schema_case near_misses[] = {
    {"{\"type\": \"object\",\n\"requird\": [\"id\"]}",
     "s.json:2:1: \"requird\" is not a keyword; did you mean \"required\"?"},
    {"{\"properties\": {\"a\": {\"maxlength\": 1}}}", "did you mean \"maxLength\"?"},
    {"{\"items\": {\"$ref\": \"typo.json\"}}", "typo.json:1:2: \"tpye\""},
    {"{\"items\": {\"format\": \"e-mail\"}}", "did you mean \"email\"?"},
    {"{" DRAFT_7 "\"type\": \"object\", \"unevaluatedProperties\": false}", "no effect in draft 7"},
    {"{" DRAFT_7 "\"items\": {\"$ref\": \"#\", \"minimum\": 1}}", "no effect beside \"$ref\""},
    {"{\"allOf\": [{\"tpye\": 1}, {\"tpye\": 1}, {\"tpye\": 1}, {\"tpye\": 1}, {\"tpye\": 1},"
     " {\"tpye\": 1}, {\"tpye\": 1}]}",
     "s.json: and 2 more"},
};

START_TEST(a_near_miss_gets_a_notice) {
    struct run run = check_against(near_misses[_i].schema);
    assert_status(run, 0);
    assert_contains(run.err, near_misses[_i].words);
}
END_TEST

static const char *const intended[] = {
    "{}",
    "true",
    "{" DRAFT_7 "\"title\": \"anything\", \"default\": 1}",
    "{\"type\": \"object\", \"x-owner\": 1, \"example\": {}, \"enumDescriptions\": []}",
    "{\"properties\": {\"requird\": {\"format\": \"int32\"}}, \"default\": {\"tpye\": 1}}",
};

START_TEST(an_intended_schema_gets_no_notice) {
    struct run run = check_against(intended[_i]);
    assert_status(run, 0);
    ck_assert_msg(!strstr(run.err, "s.json"), "%s", run.err);
}
END_TEST

#define XSD(body)                                                                                  \
    "<schema xmlns='http://www.w3.org/2001/XMLSchema' xmlns:t='urn:t' "                            \
    "targetNamespace='urn:t'>" body "</schema>"

START_TEST(an_xsd_that_declares_no_element_is_refused) {
    write_file("a.xml", "<a/>");
    write_file("s.xsd", XSD("<complexType name='t'><all><element name='a'/></all></complexType>"));
    struct run run = sh("batchrun a.xml --schema s.xsd");
    assert_status(run, 2);
    assert_contains(run.err, "s.xsd: this schema declares no top-level element");
}
END_TEST

static const char linking_xsd[] =
    XSD("<simpleType name='ID'><restriction base='string'/></simpleType>"
        "<simpleType name='pick'><restriction base='IDREF'><enumeration value='a'/>"
        "<enumeration value='b'/></restriction></simpleType>"
        "<simpleType name='loose'><union memberTypes='t:pick string'/></simpleType>"
        "<element name='r'><complexType><choice maxOccurs='unbounded'>"
        "<element name='id' type='ID'/><element name='word' type='t:ID'/>"
        "<element name='to' type='IDREF'/><element name='all' type='IDREFS'/>"
        "<element name='pick' type='t:pick' default='a'/>"
        "<element name='n'><complexType><attribute name='id' type='ID'/>"
        "<attribute name='to' type='IDREF'/><attribute name='loose' type='t:loose'/></complexType>"
        "</element></choice></complexType></element>");

static const struct {
    const char *inside, *problems;
} links[] = {
    {"<to>b</to><id> a </id><n id='b' to='a' loose='c'/><all>a b</all><pick>a</pick>", NULL},
    {"<id>a</id><word>a</word><word>a</word>", NULL},
    {"<id>a</id><id>a</id>", "element 'id': an earlier element has the same ID, 'a'"},
    {"<n id='a'/><id>a</id>", "element 'id': an earlier element has the same ID, 'a'"},
    {"<word>a</word><to>a</to>", "element 'to': no element has the ID 'a'"},
    {"<word>a</word><n to='a'/>", "element 'n': no element has the ID 'a'"},
    {"<id>a</id><pick>b</pick>", "element 'pick': no element has the ID 'b'"},
    {"<id>a</id><all>b a c</all>", "element 'all': no element has the ID 'b' "
                                   "element 'all': no element has the ID 'c'"},
};

START_TEST(ids_and_references_count_wherever_they_stand) {
    write_file("s.xsd", linking_xsd);
    write_file("a.xml", text_of("<t:r xmlns:t='urn:t'>%s</t:r>", links[_i].inside));
    assert_status(sh("batchrun a.xml --schema s.xsd"), links[_i].problems ? 1 : 0);
    const char *path = "failed.0.error.message";
    if (strcmp(field(report(), "failed.0.problems"), "-") != 0)
        path = "failed.0.problems.*.message";
    if (links[_i].problems)
        assert_field(report(), path, links[_i].problems);
}
END_TEST

static const struct {
    const char *yaml, *json;
} bare_blocks[] = {
    {"|\na\nb\n", "\"a\\nb\\n\""},
    {"# note\n\n>-\na: 1\nb\n", "\"a: 1 b\""},
    {"!!str &x |\n# text\n", "\"# text\\n\""},
    {"--- a\n...\n&x # note\n|-\na\n", "\"a\""},
};

START_TEST(a_block_scalar_needs_no_document_marker) {
    write_file("a.yaml", bare_blocks[_i].yaml);
    write_file("s.json", text_of("{\"const\": %s}", bare_blocks[_i].json));
    assert_status(sh("batchrun a.yaml --schema s.json"), 0);
    write_file("b.yaml", "# note\n\n|\n  a\n b\n");
    assert_status(sh("batchrun b.yaml"), 1);
    assert_field(report(), "failed.0.error.line", "5");
}
END_TEST

#define SIGNED_HEAD "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n"
#define SIGNATURE "-----BEGIN PGP SIGNATURE-----\n\niQEzBAEB\n=abcd\n-----END PGP SIGNATURE-----\n"

START_TEST(a_name_does_not_make_a_list_clearsigned) {
    write_file("in/a\n-----BEGIN PGP SIGNED MESSAGE-----", "a");
    assert_status(sh("sha256sum -z in/* >SUMS; batchrun --checksums SUMS"), 0);
    assert_field(report(), "summary.good", "1");
}
END_TEST

START_TEST(only_the_signed_part_of_a_clearsigned_list_is_read) {
    write_file("head", SIGNED_HEAD);
    write_file("tail", SIGNATURE);
    assert_status(sh("touch a b c; { sha256sum c; cat head; sha256sum a; printf -- '- '; "
                     "sha256sum b; cat tail; sha256sum c; } | sed '%s' >SUMS; "
                     "batchrun --checksums SUMS",
                     _i ? "s/$/\\r/" : ""),
                  0);
    assert_field(report(), "good.*.item", "a b");
    assert_status(sh("echo more >b; batchrun --checksums SUMS"), 1);

    struct run run = sh("{ cat head; sha256sum a; } >CUT; batchrun --checksums CUT");
    assert_status(run, 2);
    assert_contains(run.err, "cut short");
}
END_TEST

void add_tests(TCase *tests) {
    add_table_test(tests, a_schema_that_asserts_nothing_by_mistake_is_refused, empty_by_mistake);
    add_table_test(tests, a_near_miss_gets_a_notice, near_misses);
    add_table_test(tests, an_intended_schema_gets_no_notice, intended);
    tcase_add_test(tests, an_xsd_that_declares_no_element_is_refused);
    add_table_test(tests, ids_and_references_count_wherever_they_stand, links);
    add_table_test(tests, a_block_scalar_needs_no_document_marker, bare_blocks);
    tcase_add_loop_test(tests, only_the_signed_part_of_a_clearsigned_list_is_read, 0, 2);
    tcase_add_test(tests, a_name_does_not_make_a_list_clearsigned);
}
