#include "report/list_file.h"

#include <errno.h>
#include <iconv.h>

#include "base/draft.h"
#include "base/error.h"
#include "base/text.h"
#include "base/utf8.h"

struct writer {
    const struct br_list_content *content;
    struct br_draft draft;
    struct br_buf entry, text;
    iconv_t converter;              /* NULL for UTF-8 */
    const struct br_format *format; /* NULL for names */
    enum br_layout layout;
    uint64_t footer;
    bool ends_with_nul;
};

const struct br_format *br__list_file_format(const char *path, const struct br_format *format) {
    const struct br_format *named = br__format_of(path, strlen(path));
    if (format->listed_as)
        format = format->listed_as;
    if (named->listed_as)
        return format;
    bool takes =
        (format->records_are_json && named->layout == BR_LAYOUT_JSON_LINES) ||
        (format->layout == BR_LAYOUT_JSON_ARRAY && named->layout == BR_LAYOUT_JSON_ARRAY) ||
        (format->layout == BR_LAYOUT_ROWS && named->layout == BR_LAYOUT_ROWS);
    return takes ? named : format;
}

/* Records stay verbatim, since a broken one has no form in any other format. */
struct br_error *br__list_file_check_name(const char *path, const struct br_format *format,
                                          const struct br_list_settings *settings) {
    const struct br_format *named = br__format_of(path, strlen(path));
    bool goes_by_option = settings->reader->formats.for_all || !format->extensions[0];
    if (goes_by_option || !named->extensions[0] || !format->cut ||
        named == br__list_file_format(path, format))
        return NULL;
    if (format->listed_as)
        format = format->listed_as;
    return br_error_new(BR_USAGE, "its name says %s while the records are %s; end it in %s",
                        named->name, format->name, format->extensions[0]);
}

static void end_line(struct br_buf *text) {
    const char *last = text->length ? &text->data[text->length - 1] : "\n";
    if (*last != '\n' && *last != '\r')
        br__buf_add_char(text, '\n');
}

static struct br_listed_row row_at(struct writer *writer, const struct br_spool_cursor *cursor) {
    return (struct br_listed_row){&writer->entry, writer->content->origin->frame.dialect,
                                  .is_unsure = cursor->failed};
}

static void frame_entry(struct writer *writer, const struct br_spool_cursor *cursor,
                        bool is_first) {
    struct br_buf *text = &writer->text, *entry = &writer->entry;
    if (writer->layout == BR_LAYOUT_JSON_ARRAY)
        br__buf_add_text(text, is_first ? "\n" : ",\n");
    else if (writer->layout == BR_LAYOUT_DOCUMENTS)
        br__buf_add_text(text, writer->format->separator(br__buf_text(entry), is_first));
    if (writer->layout == BR_LAYOUT_JSON_LINES)
        br__text_add_on_one_line(text, entry->data, entry->length);
    else if (writer->layout == BR_LAYOUT_ROWS)
        br__list_spelling_write(writer->content->spelling, row_at(writer, cursor), text);
    else
        br__buf_add(text, entry->data, entry->length);
    text->failed |= entry->failed;
    br__buf_clear(entry);
    if (writer->ends_with_nul)
        br__buf_add_char(text, '\0');
    else if (writer->layout != BR_LAYOUT_JSON_ARRAY)
        end_line(text);
}

static void add_converted(struct br_buf *out, struct br_buf *text, iconv_t converter) {
    char *from = text->data;
    out->failed |= text->failed;
    for (size_t left = text->length; left && br__buf_reserve(out, 4 * left + 16);) {
        char *to = out->data + out->length;
        size_t room = out->capacity - out->length;
        if (iconv(converter, &from, &left, &to, &room) == (size_t)-1 && errno != E2BIG)
            *from = '?'; /* it could not be read in the first place */
        out->length = (size_t)(to - out->data);
    }
}

/* Back into the input's encoding, so that the same command reads the list right. */
static void pass_text_on(struct writer *writer) {
    if (writer->converter)
        add_converted(&writer->draft.pending, &writer->text, writer->converter);
    else
        br__buf_add_buf(&writer->draft.pending, &writer->text);
    br__buf_clear(&writer->text);
}

static void add_head(struct writer *writer, const struct br_origin *origin) {
    const struct br_frame *frame = &origin->frame;
    if (writer->content->encoding.has_mark)
        br__buf_add_text(&writer->text, BR_UTF8_BOM);
    pass_text_on(writer);
    if (writer->content->holds_rejects && origin->format->add_reject)
        origin->format->add_reject(&writer->text, frame, frame->head, frame->head_length);
    else
        br__buf_add(&writer->text, frame->head, frame->head_length);
    end_line(&writer->text);
}

/* Good rows agree with their table, so the good rows of tables that agree need no survey. */
static struct br_error *survey_spelling(struct writer *writer) {
    const struct br_list_content *content = writer->content;
    struct br_list_spelling *spelling = content->spelling;
    struct br_error *err = br__buf_error(&spelling->columns);
    if (!spelling->has_conflict && !(content->holds_rejects && spelling->has_shown))
        return err;
    for (struct br_spool_cursor cursor = {0}; !err && br__spool_next(content->entries, &cursor);) {
        if ((err = br__spool_copy(content->entries, &cursor, &writer->entry)))
            break;
        br__list_spelling_survey(spelling, row_at(writer, &cursor));
        err = br__buf_error(&writer->entry);
        br__buf_clear(&writer->entry);
    }
    return err;
}

static struct br_error *write_entries(struct writer *writer) {
    struct br_spool *entries = writer->content->entries;
    if (writer->content->origin)
        add_head(writer, writer->content->origin);
    br__buf_add_text(&writer->text, writer->layout == BR_LAYOUT_JSON_ARRAY ? "[" : "");
    struct br_error *err = NULL;
    struct br_spool_cursor cursor = {0};
    for (bool is_first = true; br__draft_spill(&writer->draft) && br__spool_next(entries, &cursor);
         is_first = false) {
        if ((err = br__spool_copy(entries, &cursor, &writer->entry)))
            break;
        frame_entry(writer, &cursor, is_first);
        pass_text_on(writer);
    }
    for (uint64_t i = 0; i < writer->footer; i++)
        br__buf_add_text(&writer->text, "# footer\n");
    br__buf_add_text(&writer->text, writer->layout == BR_LAYOUT_JSON_ARRAY ? "\n]\n" : "");
    pass_text_on(writer);
    return err;
}

struct br_error *br__list_file_save(const char *path, const struct br_list_content *content,
                                    const struct br_readers *readers,
                                    const struct br_list_settings *settings) {
    struct writer writer = {.content = content,
                            .ends_with_nul = !content->origin && settings->null_separated};
    if (content->origin) {
        writer.format = br__list_file_format(path, content->origin->format);
        writer.layout = writer.format->layout;
        /* A list is read again with the same options, and --footer must not take its last rows. */
        if (writer.layout == BR_LAYOUT_ROWS && content->entries->count)
            writer.footer = settings->reader->options.footer;
    }
    const char *encoding = content->encoding.name;
    if (encoding && (intptr_t)(writer.converter = iconv_open(encoding, "UTF-8")) == -1)
        return br__error_system(BR_WRITE, -errno);
    struct br_error *err = br__draft_open_for(&writer.draft, path, readers);
    if (!err)
        err = survey_spelling(&writer);
    if (!err)
        err = write_entries(&writer);
    if (!err)
        err = br__draft_publish(&writer.draft);
    br__draft_release(&writer.draft);
    br__buf_release(&writer.entry);
    br__buf_release(&writer.text);
    if (writer.converter)
        iconv_close(writer.converter);
    return err;
}
