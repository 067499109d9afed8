#include "support/workbook.h"

#include "support/cli.h"

const char *text_cell(const char *text) {
    const char *escaped = "";
    for (size_t plain; *text; text += plain + (text[plain] != 0)) {
        plain = strcspn(text, "<&");
        escaped = text_of("%s%.*s%s", escaped, (int)plain, text,
                          text[plain] ? text_of("&#%d;", text[plain]) : "");
    }
    return text_of("<c t='inlineStr'><is><t>%s</t></is></c>", escaped);
}

const char *cell_of(const char *text) {
    if (!*text)
        return "<c/>";
    if (strcmp(text, "TRUE") == 0 || strcmp(text, "FALSE") == 0)
        return text_of("<c t='b'><v>%d</v></c>", *text == 'T');
    char *end;
    strtod(text, &end);
    return *end ? text_cell(text) : text_of("<c><v>%s</v></c>", text);
}

const char *rows_of(const char *grid) {
    struct br_buf xml = {0};
    for (char *lines = text_of("%s", grid); lines;) {
        br__buf_add_text(&xml, "<row>");
        for (char *cells = strsep(&lines, "\n"); cells;) {
            const char *cell = strsep(&cells, "|");
            br__buf_add_text(&xml, *cell == '<' ? cell : cell_of(cell));
        }
        br__buf_add_text(&xml, "</row>");
    }
    const char *rows = test_copy(xml.data, xml.length);
    br__buf_release(&xml);
    return rows;
}

struct writer {
    const char *main, *office; /* namespaces */
    const char *links;         /* so far */
};

static void add_link(struct writer *writer, const char *id, const char *type) {
    writer->links = text_of("%s<Relationship Id='%s' Type='%s/%s' Target='%s.xml'/>", writer->links,
                            id, writer->office, type, id);
}

static void write_links(struct writer *writer, const char *path) {
    write_file(path, text_of("<Relationships xmlns='http://schemas.openxmlformats.org/package/2006/"
                             "relationships'>%s</Relationships>",
                             writer->links));
    writer->links = "";
}

static void write_part(const struct writer *writer, const char *name, const char *root,
                       const char *content) {
    write_file(text_of("parts/xl/%s.xml", name),
               text_of("<%s xmlns='%s' xmlns:r='%s'>%s</%s>", root, writer->main, writer->office,
                       content, root));
}

static const char *write_sheets(struct writer *writer, const struct test_workbook *workbook) {
    const char *tabs = "";
    for (size_t i = 0; i < BR_COUNT(workbook->sheets) && workbook->sheets[i].name; i++) {
        const struct test_sheet *sheet = &workbook->sheets[i];
        const char *id = text_of("sheet%zu", i + 1),
                   *type = sheet->rows ? "worksheet" : "chartsheet";
        add_link(writer, id, type);
        write_part(writer, id, type,
                   sheet->rows ? text_of("<sheetData>%s</sheetData>", sheet->rows) : "");
        tabs = text_of("%s<sheet name='%s' state='%s' r:id='%s'/>", tabs, sheet->name,
                       sheet->state ? sheet->state : "visible", id);
    }
    return tabs;
}

void write_workbook(const char *path, struct test_workbook workbook) {
    struct writer writer = {"http://schemas.openxmlformats.org/spreadsheetml/2006/main",
                            "http://schemas.openxmlformats.org/officeDocument/2006/relationships",
                            ""};
    if (workbook.is_strict)
        writer = (struct writer){"http://purl.oclc.org/ooxml/spreadsheetml/main",
                                 "http://purl.oclc.org/ooxml/officeDocument/relationships", ""};
    add_link(&writer, "xl/workbook", "officeDocument");
    write_links(&writer, "parts/_rels/.rels");
    write_part(&writer, "workbook", "workbook",
               text_of("%s<sheets>%s</sheets>", workbook.properties ? workbook.properties : "",
                       write_sheets(&writer, &workbook)));
    write_part(&writer, "strings", "sst", workbook.strings ? workbook.strings : "");
    write_part(&writer, "styles", "styleSheet",
               text_of("<numFmts><numFmt numFmtId='164' formatCode='%s'/></numFmts><cellXfs><xf/>"
                       "<xf numFmtId='14'/><xf numFmtId='22'/><xf numFmtId='164'/></cellXfs>",
                       workbook.format ? workbook.format : "General"));
    add_link(&writer, "strings", "sharedStrings");
    add_link(&writer, "styles", "styles");
    write_links(&writer, "parts/xl/_rels/workbook.xml.rels");
    remove(path);
    assert_status(sh("cd parts; exec zip -qrDX '../%s' _rels xl", path), 0);
}

void write_grid(const char *path, const char *grid) {
    write_workbook(path, (struct test_workbook){{{"Orders", rows_of(grid)}}});
}
