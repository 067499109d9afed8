#include <netinet/in.h>
#include <sys/inotify.h>
#include <sys/socket.h>
#include <unistd.h>

#include "format/xml/xsd.h"
#include "support/content.h"

static const char *problems_of(const char *text) {
    return read_text(text, (struct read_setup){"xml", .block = 7}).problems;
}

static const char *const well_formed[] = {
    "<a/>",
    "\xef\xbb\xbf<?xml version='1.0'?>\r\n<!-- c --><a b='&lt;'><![CDATA[<]]>&#233;</a>\n",
    "<?xml version='1.0' encoding='windows-1252'?><a>caf\xe9 \x80</a>",
    "<!DOCTYPE a [<!ENTITY e '<b>x</b>'><!ENTITY t 'y'>]><a c='&t;'>&e;&e;</a>",
    "<!DOCTYPE a SYSTEM 'absent.dtd'><a>&nbsp;</a>",
    "<p:a xmlns:p='not a URI'/>",
};

START_TEST(well_formed_documents_pass) {
    ck_assert_str_eq(problems_of(well_formed[_i]), "");
}
END_TEST

static const struct {
    const char *text, *problem;
} faults[] = {
    {"", "1:1: syntax: file is empty\n"},
    {"\n \n", "3:1: syntax: expected '<' to start the root element\n"},
    {"<a>\n<b>\n</a>", "3:5: syntax: </a> does not close <b>, which opened on line 2\n"},
    {"<a>\n<b>text", "2:8: syntax: file ends inside <b>, which opened on line 2\n"},
    {"<a>\xc3\xa9 & b</a>", "1:7: syntax: '&' starts no entity here; write &amp;\n"},
    {"<a>1 < 2</a>", "1:7: syntax: '<' starts no tag here; write &lt;\n"},
    {"<a b=1/>", "1:6: syntax: an attribute's value needs quotes\n"},
    {"<a b='1' b='2'/>", "syntax: attribute b redefined\n"},
    {"<a>&nbsp;</a>", "syntax: entity 'nbsp' not defined\n"},
    {"<p:a/>", "syntax: namespace prefix p on a is not defined\n"},
    {"<a/>\n<a/>", "2:1: syntax: more follows the end of the root element\n"},
    {"\n<?xml version='1.0'?><a/>", "syntax: nothing may come before <?xml ...?>\n"},
    {"<a>\x1b</a>", "1:4: syntax: this character is not allowed in XML\n"},
    {"<a>\ncaf\xe9 noir</a>", "2:4: encoding: these bytes are not UTF-8"},
    {"<?xml version='1.0' encoding='none'?><a/>", "encoding: unsupported encoding"},
    {"<?xml version='1.0' encoding='windows-1253'?>\n<a>\n\n\xd2</a>",
     "4:1: encoding: these bytes are not of the declared encoding"},
    {"<?xml version='1.0' encoding='US-ASCII'?>\n<a>\n\n\xe9</a>", "4:1: encoding:"},
    {"<!DOCTYPE a [<!ENTITY e '&e;'>]>\n<a>&e;</a>", "too-large: entities expand without end"},
};

START_TEST(the_first_fault_is_explained) {
    struct read_result result = read_text(faults[_i].text, (struct read_setup){.format = "xml"});
    assert_contains(result.problems, faults[_i].problem);
    ck_assert_uint_eq(result.findings.problem_count, 1);
}
END_TEST

START_TEST(nothing_hides_behind_a_zero_or_half_a_character) {
    struct read_setup setup = {.format = "xml"};
    assert_contains(read_bytes("<a/>\0<b", 7, setup).problems, "1:5: syntax: ");
    ck_assert_str_eq(read_bytes("\xff\xfe<\0a\0/\0>\0", 10, setup).problems, "");
    assert_contains(read_bytes("\xff\xfe<\0a\0/\0>\0x", 11, setup).problems, "encoding: ");
}
END_TEST

START_TEST(limits_are_reported_as_limits) {
    ck_assert_str_eq(problems_of(text_of("%s%s", repeated("<a>", 256), repeated("</a>", 256))), "");
    ck_assert_str_eq(problems_of(repeated("<a>", 100000)),
                     "1:769: too-large: nesting is deeper than the limit of 256 levels\n");
    assert_contains(problems_of(text_of("<%s/>", repeated("n", 60000))), "too-large: a name");
    const char *large = repeated("0123456789 ", 1000000);
    struct read_setup setup = {.format = "xml"};
    ck_assert_str_eq(read_text(text_of("<a>%s</a>", large), setup).problems, "");
    assert_contains(read_text(text_of("<a b='%s'/>", large), setup).problems, "too-large: ");
    assert_contains(read_text(text_of("<a><![CDATA[%s]]></a>", large), setup).problems,
                    "too-large: ");
}
END_TEST

START_TEST(entity_bombs_are_too_large) {
    char *nested = text_of("<!ENTITY e0 'ha'>");
    for (int i = 1; i < 12; i++)
        nested = text_of("%s<!ENTITY e%d '%s'>", nested, i, repeated(text_of("&e%d;", i - 1), 10));
    assert_contains(problems_of(text_of("<!DOCTYPE a [%s]><a>&e11;</a>", nested)), "too-large: ");
    assert_contains(problems_of(text_of("<!DOCTYPE a [%s]><a b='&e11;'/>", nested)), "too-large: ");
    const char *flat = text_of("<!DOCTYPE a [<!ENTITY e '%s'>]><a>%s</a>", repeated("x", 50000),
                               repeated("&e;", 50000));
    assert_contains(
        read_text(flat, (struct read_setup){"xml", .options.max_size = 1 << 20}).problems,
        "too-large: what the entities expand to is longer than the limit of 1 MiB");
}
END_TEST

/* A server of the test's own, which nobody is to call. */
static int listen_on_loopback(const char **url) {
    int server = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    struct sockaddr_in address = {AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    ck_assert(bind(server, (void *)&address, size) == 0 && listen(server, 8) == 0 &&
              getsockname(server, (void *)&address, &size) == 0);
    *url = text_of("http://127.0.0.1:%d/x", ntohs(address.sin_port));
    return server;
}

START_TEST(external_entities_are_never_opened) {
    const char *places[] = {"outside", NULL};
    int server = listen_on_loopback(&places[1]), watcher = inotify_init1(IN_NONBLOCK);
    write_file("outside", "<broken");
    ck_assert_int_ge(inotify_add_watch(watcher, "outside", IN_OPEN), 0);
    for (size_t i = 0; i < BR_COUNT(places); i++)
        ck_assert_str_eq(problems_of(text_of("<!DOCTYPE a SYSTEM '%s' [<!ENTITY e SYSTEM '%s'>"
                                             "<!ENTITY %% p SYSTEM '%s'> %%p;]><a>&e;&e;</a>",
                                             places[i], places[i], places[i])),
                         "");
    char events[256];
    ck_assert_int_lt(read(watcher, events, sizeof events), 0);
    ck_assert_int_lt(accept(server, NULL, NULL), 0);
}
END_TEST

#define XSD(body) "<xs:schema xmlns:xs='http://www.w3.org/2001/XMLSchema'>\n" body "</xs:schema>"
#define FOLDER "my #1 50%41 schemas/"

static struct br_xsd *load_orders(void) {
    write_file(FOLDER "order.xsd",
               XSD("<xs:include schemaLocation='parts/qty.xsd'/>"
                   "<xs:element name='order'><xs:complexType><xs:sequence>"
                   "<xs:element ref='qty' maxOccurs='unbounded'/></xs:sequence>"
                   "<xs:attribute name='by' fixed='A&amp;B'/></xs:complexType></xs:element>"));
    write_file(FOLDER "parts/qty.xsd", XSD("<xs:element name='qty' type='xs:positiveInteger'/>"));
    struct br_xsd *xsd;
    assert_ok(br__xsd_load(FOLDER "order.xsd", (struct br_uri_maps){0}, &xsd));
    return xsd;
}

static const struct {
    const char *text, *problem;
    unsigned count;
} orders[] = {
    {"<order by='A&amp;B'>\n <qty>1<!-- c -->2</qty><qty><![CDATA[3]]></qty>\n</order>", "", 0},
    {"<!DOCTYPE order [<!ENTITY q '<qty>1</qty>'><!ENTITY b 'B'>]>"
     "<order by='A&amp;&b;'>&q;&q;</order>",
     "", 0},
    {"<order>\n  <qty>\nmany\n</qty><qty>0</qty></order>",
     "2:3: schema: element 'qty': '\nmany\n' is not a valid value of the atomic type "
     "'xs:positiveInteger'\n4:7: schema: element 'qty': '0'",
     2},
    {"\n <order\n by='C'><qty>1</qty></order>", "2:2: schema: element 'order', attribute 'by'", 1},
    {"<order/>", "1:1: schema: element 'order': Missing child element(s)", 1},
    {"<other/>", "1:1: schema: element 'other': No matching global declaration", 1},
    {"<order><qty>1</qty>", "syntax: file ends inside <order>", 1},
    {"<order><qty>1</order>", "syntax: </order> does not close <qty>", 1},
    {"<!DOCTYPE order [<!ENTITY q '<qty>x</qty>'>]>\n<order>&q;&q;</order>", "2:11: schema: ", 2},
    {"<!DOCTYPE order [<!ENTITY e SYSTEM 'e'>]><order><qty>1</qty>&e;</order>",
     "unsupported: entity 'e' is defined outside the file", 1},
    {"<!DOCTYPE order SYSTEM 'd'><order><qty>1&e;</qty></order>", "unsupported: entity 'e'", 1},
};

START_TEST(documents_are_validated_as_they_stream) {
    struct br_xsd *xsd = load_orders();
    struct read_result result =
        read_text(orders[_i].text, (struct read_setup){"xml", .visitor = br__xsd_visitor(xsd)});
    assert_contains(result.problems, orders[_i].problem);
    ck_assert_msg(result.findings.problem_count == orders[_i].count, "%s", result.problems);
    br__xsd_free(xsd);
}
END_TEST

#define NODES                                                                                      \
    "<schema xmlns='http://www.w3.org/2001/XMLSchema' xmlns:t='urn:t' targetNamespace='urn:t'>"    \
    "<include schemaLocation='types.xsd'/>"                                                        \
    "<complexType name='node'><choice minOccurs='0' maxOccurs='unbounded'><element ref='t:n'/>"    \
    "<element name='plain'><complexType><attribute name='id'/></complexType></element>"            \
    "<element name='text' type='t:text'/></choice><attribute name='id' type='t:id'/>"              \
    "<attribute name='some'><simpleType><union memberTypes='IDREFS "                               \
    "int'/></simpleType></attribute>"                                                              \
    "<attribute name='to' type='IDREF'/><attribute name='all' type='IDREFS'/></complexType>"       \
    "<complexType name='more'><complexContent><extension base='t:node'>"                           \
    "<attribute name='also' type='IDREF'/></extension></complexContent></complexType>"             \
    "<element name='n' type='t:node'/></schema>"
#define ROOT "<t:n xmlns:t='urn:t' xmlns:i='http://www.w3.org/2001/XMLSchema-instance' id='a'>\n"

static const struct {
    const char *inside, *problems;
} linked[] = {
    {"<t:n to='b' all=' a  b '/><t:n id=' b '/>", ""},
    {"<plain id='a'/><plain id='a'/>", ""},
    {"<t:n to='b'/><text> b </text>", ""},
    {"<t:n/> <t:n id='a'/>", "2:8: schema: element 'n': an earlier element has the same ID, 'a'\n"},
    {"<plain id='b'/><t:n to='b'/>", "2:16: schema: element 'n': no element has the ID 'b'\n"},
    {"<n xmlns='urn:t' all='b a c'/>", "2:1: schema: element 'n': no element has the ID 'b'\n"
                                       "2:1: schema: element 'n': no element has the ID 'c'\n"},
    {"<t:n some='1'/><t:n some=' a  b '/>",
     "2:16: schema: element 'n': no element has the ID 'b'\n"},
    {"<t:n i:type='t:more' also='b'/>", "2:1: schema: element 'n': no element has the ID 'b'\n"},
};

static struct br_xsd *load_nodes(void) {
    write_file("nodes.xsd", NODES);
    write_file("types.xsd",
               XSD("<xs:simpleType name='id'><xs:restriction base='xs:ID'/></xs:simpleType>"
                   "<xs:simpleType name='text'><xs:restriction base='xs:ID'/></xs:simpleType>"));
    struct br_xsd *xsd;
    assert_ok(br__xsd_load("nodes.xsd", (struct br_uri_maps){0}, &xsd));
    return xsd;
}

START_TEST(ids_are_unique_and_references_resolve) {
    struct br_xsd *xsd = load_nodes();
    struct read_setup setup = {"xml", .visitor = br__xsd_visitor(xsd)};
    ck_assert_str_eq(read_text(text_of(ROOT "%s</t:n>", linked[_i].inside), setup).problems,
                     linked[_i].problems);
    br__xsd_free(xsd);
}
END_TEST

START_TEST(only_the_ids_are_held_and_they_have_a_limit) {
    struct br_xsd *xsd = load_nodes();
    struct read_setup setup = {"xml", .options.max_size = 10000, .visitor = br__xsd_visitor(xsd)};
    ck_assert_str_eq(
        read_text(text_of(ROOT "%s</t:n>", repeated("<t:n to='a'/>", 9000)), setup).problems, "");
    assert_contains(
        read_text(text_of(ROOT "%s</t:n>", repeated("<t:n to='b'/>", 9000)), setup).problems,
        "too-large: the list of IDs and references is longer");
    br__xsd_free(xsd);
}
END_TEST

START_TEST(different_names_have_a_limit) {
    struct br_buf text = {0};
    br__buf_add_text(&text, "<a>");
    for (int i = 0; i < (_i ? 260000 : 20000); i++)
        br__buf_printf(&text, "<n%d/>", i);
    br__buf_add_text(&text, "</a>");
    const char *problems = problems_of(br__buf_text(&text));
    if (_i)
        assert_contains(problems, "too-large: there are more different names than the limit");
    else
        ck_assert_str_eq(problems, "");
    br__buf_release(&text);
}
END_TEST

START_TEST(a_schema_lists_its_files_and_fits_only_its_format) {
    struct br_xsd *xsd = load_orders();
    ck_assert_str_eq(br__xsd_file(xsd, 0), FOLDER "order.xsd");
    ck_assert_str_eq(br__xsd_file(xsd, 1), FOLDER "parts/qty.xsd");
    ck_assert_ptr_null(br__xsd_file(xsd, 2));
    assert_contains(
        read_text("1", (struct read_setup){"json", .visitor = br__xsd_visitor(xsd)}).problems,
        "unsupported: an XSD applies only to XML");
    assert_contains(read_text("<a/>", (struct read_setup){"xml", .values = true}).problems,
                    "unsupported: only an .xsd schema applies to XML");
    br__xsd_free(xsd);
}
END_TEST

static char *refusal_of(const char *schema) {
    if (schema)
        write_file("a.xsd", schema);
    struct br_xsd *xsd;
    struct br_error *err = br__xsd_load("a.xsd", (struct br_uri_maps){0}, &xsd);
    ck_assert_ptr_nonnull(err);
    char *text = br_error_text(err), *kept = text_of("%s", text);
    free(text);
    br_error_free(err);
    return kept;
}

START_TEST(a_bad_schema_is_refused_with_its_file_and_line) {
    assert_contains(refusal_of(NULL), "cannot read 'a.xsd': no such file");
    assert_contains(refusal_of(""), "a.xsd:1: expected '<'");
    assert_contains(refusal_of("<a/>"), "is not a schema document");
    assert_contains(refusal_of(XSD("<xs:element>")), "a.xsd:2: </schema> does not close <element>");
    assert_contains(refusal_of(XSD("<xs:element name='a' type='none'/>")), "a.xsd:2: element decl");
    assert_contains(refusal_of(XSD("<xs:include schemaLocation='b.xsd'/>")),
                    "a.xsd:2: cannot read 'b.xsd'");
    assert_contains(refusal_of(XSD("<xs:import namespace='n' schemaLocation='b.xsd'/>")),
                    "a.xsd:2: cannot read 'b.xsd'");
    write_file("b.xsd", XSD("\n<xs:assert/>"));
    assert_contains(refusal_of(XSD("<xs:include schemaLocation='b.xsd'/>")), "b.xsd:3: ");
}
END_TEST

START_TEST(a_schema_is_never_fetched) {
    const char *url;
    int server = listen_on_loopback(&url);
    assert_contains(refusal_of(text_of(XSD("<xs:import namespace='n' schemaLocation='%s'/>"), url)),
                    text_of("a.xsd:2: '%s' is not fetched", url));
    assert_contains(refusal_of(text_of("<!DOCTYPE s [<!ENTITY e SYSTEM '%s'>]>" XSD("&e;"), url)),
                    "is not fetched");
    ck_assert_int_lt(accept(server, NULL, NULL), 0);
}
END_TEST

#define SCHEMA "<schema xmlns='http://www.w3.org/2001/XMLSchema'"
#define IMPORT_XML                                                                                 \
    "><import namespace='http://www.w3.org/XML/1998/namespace' schemaLocation='xml.xsd'/>"
#define ELEMENT_WITH(attribute)                                                                    \
    "<element name='a'><complexType><sequence><any minOccurs='0' maxOccurs='unbounded'/>"          \
    "</sequence>" attribute "</complexType></element></schema>"

static const struct {
    const char *schema, *element, *problem;
} near_ids[] = {
    {SCHEMA IMPORT_XML ELEMENT_WITH("<attribute ref='xml:lang'/>"), "<a xml:lang='en'/>", ""},
    {SCHEMA IMPORT_XML ELEMENT_WITH("<attribute ref='xml:id'/>"), "<a xml:id=' b '/>",
     "an earlier element has the same ID, 'b'"},
};

START_TEST(xml_id_counts_only_where_it_is_used) {
    write_file("xml.xsd",
               SCHEMA " targetNamespace='http://www.w3.org/XML/1998/namespace'><attribute "
                      "name='lang'/><attribute name='id' type='ID'/></schema>");
    write_file("a.xsd", near_ids[_i].schema);
    struct br_xsd *xsd;
    assert_ok(br__xsd_load("a.xsd", (struct br_uri_maps){0}, &xsd));
    struct read_setup setup = {"xml", .options.max_size = 10000, .visitor = br__xsd_visitor(xsd)};
    const char *problems =
        read_text(text_of("<a>%s</a>", repeated(near_ids[_i].element, 9000)), setup).problems;
    assert_contains(problems, near_ids[_i].problem);
    ck_assert_int_eq(!*problems, !*near_ids[_i].problem);
    br__xsd_free(xsd);
}
END_TEST

static const struct {
    const char *inside, *problems;
} unions[] = {
    {"<a id='x'/><a to='x'/>", ""},
    {"<a id='no name' to='nor this'/><a id='no name' to='1'/><a id='1'/><a id='1'/>", ""},
    {"<a to='true' all='#any'/>", ""},
    {"<a id='x' pick='1.5'/><a pick=''/><a pick='x'/><a pick='(' size='01'/>", ""},
    {"<a xml:id='x'/><a to='x'/>", ""},
    {"<a id='x'/><a id='x'/>",
     "1:15: schema: element 'a': an earlier element has the same ID, 'x'\n"},
    {"<a to='x'/>", "1:4: schema: element 'a': no element has the ID 'x'\n"},
    {"<a pick='x'/>", "1:4: schema: element 'a': no element has the ID 'x'\n"},
    {"<a id='y' all='y x'/>", "1:4: schema: element 'a': no element has the ID 'x'\n"},
    {"<a id='y' all=' x '/>", "1:4: schema: element 'a': no element has the ID 'x'\n"},
};

START_TEST(a_name_is_an_id_where_that_is_the_first_member_to_fit) {
    write_file(
        "a.xsd",
        XSD("<xs:simpleType name='to'><xs:union memberTypes='xs:boolean xs:IDREF'>"
            "<xs:simpleType><xs:restriction base='xs:string'/></xs:simpleType>"
            "</xs:union></xs:simpleType>"
            "<xs:simpleType name='id'><xs:union memberTypes='xs:ID xs:string'/></xs:simpleType>"
            "<xs:simpleType name='any'><xs:restriction base='xs:string'>"
            "<xs:enumeration value='#any'/></xs:restriction></xs:simpleType>"
            "<xs:simpleType name='all'><xs:union memberTypes='xs:IDREFS any'/></xs:simpleType>"
            "<xs:simpleType name='int'><xs:restriction base='xs:int'/></xs:simpleType>"
            "<xs:simpleType name='size'><xs:restriction base='int'>"
            "<xs:enumeration value='1'/></xs:restriction></xs:simpleType>"
            "<xs:simpleType name='pick'><xs:restriction base='to'><xs:enumeration value='x'/>"
            "<xs:enumeration value='1.5'/><xs:enumeration value=''/><xs:enumeration value='('/>"
            "</xs:restriction></xs:simpleType>"
            "<xs:element name='r'><xs:complexType><xs:sequence>"
            "<xs:element name='a' maxOccurs='unbounded'><xs:complexType>"
            "<xs:attribute name='id' type='id'/><xs:attribute name='to' type='to'/>"
            "<xs:attribute name='all' type='all'/><xs:attribute name='pick' type='pick'/>"
            "<xs:attribute name='size' type='size'/><xs:anyAttribute processContents='skip'/>"
            "</xs:complexType></xs:element></xs:sequence></xs:complexType>"
            "<xs:unique name='u'><xs:selector xpath='a'/><xs:field xpath='@size'/></xs:unique>"
            "</xs:element>"));
    struct br_xsd *xsd;
    assert_ok(br__xsd_load("a.xsd", (struct br_uri_maps){0}, &xsd));
    struct read_setup setup = {"xml", .visitor = br__xsd_visitor(xsd)};
    ck_assert_str_eq(read_text(text_of("<r>%s</r>", unions[_i].inside), setup).problems,
                     unions[_i].problems);
    br__xsd_free(xsd);
}
END_TEST

#define UNION(members) "<union memberTypes='" members "'/>"
#define LIST_OF(members) "<list><simpleType>" UNION(members) "</simpleType></list>"

static const struct {
    const char *type, *value;
    unsigned dangling;
} several_words[] = {
    {UNION("IDREF IDREFS"), "a b c", 2},     {UNION("IDREF IDREFS"), "b", 1},
    {UNION("IDREFS string"), "a b", 1},      {UNION("IDREFS string"), "b 1", 0},
    {UNION("IDREF string"), "b c", 0},       {UNION("NMTOKENS IDREFS"), "b c", 0},
    {LIST_OF("int IDREF"), "1 b 2 a c", 2},  {LIST_OF("IDREF int"), "1 b a c", 2},
    {LIST_OF("boolean IDREF"), "a true", 0},
};

START_TEST(each_word_that_a_union_takes_as_a_reference_needs_its_target) {
    write_file("a.xsd", text_of(SCHEMA ">" ELEMENT_WITH(
                                    "<attribute name='id' type='ID'/>"
                                    "<attribute name='to'><simpleType>%s</simpleType></attribute>"),
                                several_words[_i].type));
    struct br_xsd *xsd;
    assert_ok(br__xsd_load("a.xsd", (struct br_uri_maps){0}, &xsd));
    struct read_setup setup = {"xml", .visitor = br__xsd_visitor(xsd)};
    struct read_result result =
        read_text(text_of("<a id='a' to='%s'/>", several_words[_i].value), setup);
    ck_assert_msg(result.findings.problem_count == several_words[_i].dangling, "%s",
                  result.problems);
    assert_contains(result.problems, several_words[_i].dangling ? "no element has the ID 'b'" : "");
    br__xsd_free(xsd);
}
END_TEST

static const struct {
    const char *inside, *problem;
} own_types[] = {
    {"<any i:type='s:ID'> x </any><to>x</to>", ""},
    {"<id i:type='s:ID'>x</id><to>x</to>", ""},
    {"<any i:type='s:ID'>x</any><id>x</id>", "an earlier element has the same ID, 'x'"},
    {"<id>x</id><any i:type='s:IDREFS'>x y</any>", "no element has the ID 'y'"},
    {"<any xmlns:s='urn:t' i:type='s:IDREF'>x</any><any i:type='s:IDREF'>y</any>", "ID 'y'"},
};

START_TEST(an_element_may_name_its_own_type) {
    write_file("a.xsd", SCHEMA
               " targetNamespace='urn:t'><simpleType name='IDREF'>"
               "<restriction base='string'/></simpleType><element name='r'><complexType>"
               "<choice maxOccurs='unbounded'><element name='any'/><element name='id' type='ID'/>"
               "<element name='to' type='IDREF'/></choice></complexType></element></schema>");
    struct br_xsd *xsd;
    assert_ok(br__xsd_load("a.xsd", (struct br_uri_maps){0}, &xsd));
    const char *text = text_of("<t:r xmlns:t='urn:t' xmlns:s='%s' xmlns:i='%s-instance'>%s</t:r>",
                               BR_XSD_NAMESPACE, BR_XSD_NAMESPACE, own_types[_i].inside);
    struct read_result result =
        read_text(text, (struct read_setup){"xml", .visitor = br__xsd_visitor(xsd)});
    assert_contains(result.problems, own_types[_i].problem);
    ck_assert_msg(result.findings.problem_count == !!*own_types[_i].problem, "%s", result.problems);
    br__xsd_free(xsd);
}
END_TEST

START_TEST(text_that_a_union_takes_as_a_string_is_no_reference) {
    write_file("a.xsd", SCHEMA
               ">" ELEMENT_WITH("<attribute name='to'><simpleType><union><simpleType><restriction "
                                "base='IDREF'><pattern value='id.*'/></restriction></simpleType>"
                                "<simpleType><restriction "
                                "base='string'/></simpleType></union></simpleType></attribute>"));
    struct br_xsd *xsd;
    assert_ok(br__xsd_load("a.xsd", (struct br_uri_maps){0}, &xsd));
    struct read_setup setup = {"xml", .visitor = br__xsd_visitor(xsd)};
    ck_assert_str_eq(read_text("<a to='word'/>", setup).problems, "");
    br__xsd_free(xsd);
}
END_TEST

void add_tests(TCase *tests) {
    add_table_test(tests, well_formed_documents_pass, well_formed);
    add_table_test(tests, the_first_fault_is_explained, faults);
    tcase_add_test(tests, nothing_hides_behind_a_zero_or_half_a_character);
    tcase_add_test(tests, limits_are_reported_as_limits);
    tcase_add_test(tests, entity_bombs_are_too_large);
    tcase_add_test(tests, external_entities_are_never_opened);
    add_table_test(tests, documents_are_validated_as_they_stream, orders);
    add_table_test(tests, ids_are_unique_and_references_resolve, linked);
    tcase_add_test(tests, only_the_ids_are_held_and_they_have_a_limit);
    tcase_add_loop_test(tests, different_names_have_a_limit, 0, 2);
    add_table_test(tests, a_name_is_an_id_where_that_is_the_first_member_to_fit, unions);
    tcase_add_test(tests, a_schema_lists_its_files_and_fits_only_its_format);
    tcase_add_test(tests, a_bad_schema_is_refused_with_its_file_and_line);
    tcase_add_test(tests, a_schema_is_never_fetched);
    add_table_test(tests, xml_id_counts_only_where_it_is_used, near_ids);
    add_table_test(tests, each_word_that_a_union_takes_as_a_reference_needs_its_target,
                   several_words);
    add_table_test(tests, an_element_may_name_its_own_type, own_types);
    tcase_add_test(tests, text_that_a_union_takes_as_a_string_is_no_reference);
}
