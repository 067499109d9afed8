#include "format/table/shape.h"

#include <inttypes.h>

#include "base/error.h"

#define NOT_FOUND SIZE_MAX
enum { SPARE_TITLES = 4 }; /* how many more titles than rows a table may have */

bool br__shape_is_comment(const struct br_shape *shape) {
    return shape->first.length && *shape->first.text == '#' &&
           (shape->filled == 1 || br__cell_trim(shape->first).length > 1);
}

/*
 * Empty cells at the end are let pass only where the header or most rows have them. In one row
 * alone they are what a cell too many or too few looks like when the last column is empty.
 */
bool br__widths_fit(const struct br_widths *widths, uint32_t width, uint32_t extent) {
    if (width == widths->rows)
        return extent <= widths->header;
    if (width == widths->named)
        return extent == width;
    return width == widths->header && extent <= widths->named;
}

/* The index of the first row that is no comment. */
static size_t skip_comments(const struct br_survey *survey) {
    size_t index = 0;
    while (index < survey->count && br__shape_is_comment(&survey->shapes[index]))
        index++;
    return index;
}

void br__survey_start(struct br_survey *survey, const struct br_reading *reading) {
    const struct br_visitor *visitor = reading->visitor;
    bool has_names = visitor && visitor->column_count && !reading->options->no_header;
    survey->options = reading->options;
    survey->schema = has_names ? visitor : NULL;
    survey->splits_at_commas = false;
    survey->count = 0;
}

bool br__survey_add(struct br_survey *survey, const struct br_shape *shape) {
    /* Of a long run of comments the first ones and the last are kept, to leave room for rows. */
    if (survey->count == BR_SURVEY_ROWS / 2 && br__shape_is_comment(shape) &&
        skip_comments(survey) == survey->count)
        survey->count--;
    survey->shapes[survey->count++] = *shape;
    return survey->count < BR_SURVEY_ROWS;
}

/* The first of the rows from `first` on that have the width of most; NULL if no width has most. */
static const struct br_shape *most_common(const struct br_survey *survey, size_t first) {
    const struct br_shape *start = survey->shapes + first, *end = survey->shapes + survey->count;
    uint32_t width = 0;
    size_t lead = 0, count = 0;
    for (const struct br_shape *shape = start; shape < end; shape++) {
        width = lead ? width : shape->width;
        lead = shape->width == width ? lead + 1 : lead - 1;
    }
    const struct br_shape *found = NULL;
    for (const struct br_shape *shape = start; shape < end; shape++)
        if (shape->width == width && !count++)
            found = shape;
    return count * 2 > (size_t)(end - start) ? found : NULL;
}

/* Whether most rows below differ from the header only by empty cells at their end. */
static bool is_padding(const struct br_shape *header, size_t rows, uint32_t width) {
    size_t count = 0;
    for (const struct br_shape *row = header + 1; row <= header + rows; row++)
        count += row->width == width && row->extent <= header->extent;
    return width >= header->extent && count * 2 > rows;
}

/* It stops where a second table might start, whose header would count against those columns. */
static uint64_t find_number_columns(const struct br_shape *first, const struct br_shape *end) {
    uint64_t numbers = 0, words = 0;
    for (const struct br_shape *row = first; row < end; row++) {
        if (row > first && row->follows_blank && !row->numbers)
            break;
        numbers |= row->numbers;
        words |= row->words;
    }
    return numbers & ~words;
}

static struct br_outline try_header(const struct br_survey *survey, size_t index) {
    const struct br_shape *header = &survey->shapes[index],
                          *common = most_common(survey, index + 1);
    struct br_outline outline = {.header = *header,
                                 .widths = {header->width, header->extent, header->width},
                                 .rows = survey->count - index - 1};
    if (survey->options->no_header)
        outline.widths.named = header->width;
    else if (common && is_padding(header, outline.rows, common->width))
        outline.widths.rows = common->width;
    for (const struct br_shape *row = header + 1; row <= header + outline.rows; row++) {
        outline.fitting +=
            !row->is_malformed && br__widths_fit(&outline.widths, row->width, row->extent);
        outline.divided += row->width > 1;
    }
    outline.numbers = find_number_columns(header + 1, header + 1 + outline.rows);
    outline.is_double_spaced =
        outline.rows > 1 && header[1].follows_blank && header[2].follows_blank;
    if (common && common->width > 1 && outline.fitting * 2 < outline.rows)
        outline.likelier_line = common->line;
    return outline;
}

static size_t count_matches(const struct br_survey *survey, const struct br_shape *shape) {
    if (!survey->schema)
        return 0;
    struct br_row row;
    survey->sample->offset = shape->offset;
    if (!survey->sample->next(survey->sample, &row))
        return 0;
    size_t matches = 0;
    for (uint32_t i = 0; i < row.width; i++)
        matches += br__column_find(survey->schema, row.cells[i]) != NULL;
    return matches;
}

static size_t count_required(const struct br_visitor *schema) {
    size_t count = 0;
    for (size_t i = 0; i < schema->column_count; i++)
        count += schema->columns[i].required;
    return count;
}

/*
 * The first row from `first` on that is mostly properties, or has as many as are required. It
 * gives way to a wider row that names as many, since "Date,2024-01-31" may stand above a table.
 */
static size_t find_by_names(const struct br_survey *survey, size_t first) {
    size_t found = NOT_FOUND, most = 0, required = count_required(survey->schema);
    for (size_t i = first; i < survey->count; i++) {
        const struct br_shape *shape = &survey->shapes[i];
        if (most && shape->filled <= survey->shapes[found].filled)
            continue;
        size_t matches = count_matches(survey, shape);
        if (matches >= most && (matches * 2 > BR_MIN(shape->filled, survey->schema->column_count) ||
                                (required > 1 && matches >= required))) {
            found = i;
            most = matches;
        }
    }
    return found;
}

/* One filled cell or, as over groups of columns, a few above a row of words above numbers. */
static bool is_title(const struct br_survey *survey, size_t index) {
    const struct br_shape *row = &survey->shapes[index];
    if (br__shape_is_comment(row))
        return true;
    if (row->is_malformed || row->filled <= 1)
        return !row->is_malformed;
    return index + 2 < survey->count && row->filled * 2 <= row[1].filled &&
           row->width == row[1].width && !row[1].numbers && row[2].numbers;
}

/*
 * The first row after the titles, if the rows below bear it out; else `first`. Many titles right
 * above a short table may as well be one column, and then the first of them becomes the *rival.
 */
static size_t skip_titles(const struct br_survey *survey, size_t first,
                          const struct br_shape **rival) {
    size_t index = first;
    /* ",value" heads a column beside an unnamed one, so further right a label needs more below. */
    uint32_t least_filled = 2;
    for (; index < survey->count && is_title(survey, index); index++)
        if (survey->shapes[index].extent > 1)
            least_filled = 3;
    if (index == first || index == survey->count || survey->shapes[index].filled < least_filled)
        return first;
    /* "price" above "1,5" is more likely one column with a decimal comma. */
    const struct br_shape *header = &survey->shapes[index];
    if (header->width == 2 && header->numbers == 3 && survey->splits_at_commas)
        return first;
    struct br_outline outline = try_header(survey, index);
    if (!outline.fitting || outline.fitting * 2 < outline.rows)
        return first;
    if (index - first <= outline.fitting + SPARE_TITLES)
        return index;
    bool may_be_prose = survey->splits_at_commas && header->filled == 2;
    if (outline.fitting < outline.rows || header->numbers || may_be_prose)
        return first;
    if (!header->follows_blank)
        *rival = &survey->shapes[first];
    return index;
}

static bool ends_in_colon(struct br_cell cell) {
    cell = br__cell_trim(cell);
    return cell.length && cell.text[cell.length - 1] == ':';
}

/* A title, or a label with its value. */
static bool is_label(const struct br_shape *row) {
    if (row->is_malformed)
        return false;
    return row->filled <= 1 || br__shape_is_comment(row) || ends_in_colon(row->first) ||
           (row->filled == 2 && !(row->numbers & 1));
}

/* Two names above two or more rows of numbers are a table, and must not be lost as labels. */
static bool is_small_table(const struct br_shape *row, const struct br_shape *end) {
    while (row < end && row->filled <= 1)
        row++;
    if (row == end || row->numbers || ends_in_colon(row->first))
        return false;
    size_t count = 0;
    for (row++; row < end; row++) {
        if (row->filled > 1 && !row->numbers)
            return false;
        count += row->filled > 1;
    }
    return count >= 2;
}

/* The row below a block of labels and values that a blank line parts from a wider table. */
static size_t skip_labels(const struct br_survey *survey, size_t first) {
    const struct br_shape *start = survey->shapes + first, *end = survey->shapes + survey->count;
    const struct br_shape *row = start;
    uint32_t widest = 0;
    bool is_parted = false;
    for (; row < end; row++) {
        is_parted |= row->follows_blank;
        if (!is_label(row))
            break;
        if (row->filled > 1 && !br__shape_is_comment(row)) {
            widest = BR_MAX(widest, row->filled);
            is_parted = false;
        }
    }
    if (row == end || !widest || !is_parted || row->filled <= widest || is_small_table(start, row))
        return NOT_FOUND;
    /* Without a colon to mark the labels, the header must be plainly one, with a row below. */
    bool is_plain = !row->numbers && row + 1 < end;
    for (const struct br_shape *label = start; label < row; label++)
        is_plain |= ends_in_colon(label->first);
    return is_plain ? (size_t)(row - survey->shapes) : NOT_FOUND;
}

/* The last comment among the first `count` rows that has the cells of `row`; NULL if none has. */
static const struct br_shape *find_alike(const struct br_survey *survey, size_t count,
                                         const struct br_shape *row) {
    while (count--) {
        const struct br_shape *comment = &survey->shapes[count];
        bool is_as_wide = comment->width == row->width || comment->extent == row->extent;
        if (br__shape_is_comment(comment) && is_as_wide && (comment->filled > 1 || row->width == 1))
            return comment;
    }
    return NULL;
}

/* Without a header, a row such as "#fff,white" is data if it fits. */
static size_t find_first_row(const struct br_survey *survey, size_t comments) {
    size_t index = 0;
    for (; index < comments; index++) {
        const struct br_shape *row = &survey->shapes[index];
        bool is_prose = row->first.length > 1 && row->first.text[1] == ' ';
        if (!is_prose && row->width == survey->shapes[comments].width)
            break;
    }
    return index;
}

static size_t find_header(const struct br_survey *survey, size_t comments,
                          const struct br_shape **rival) {
    if (survey->options->header_line)
        return 0;
    size_t index = survey->schema ? find_by_names(survey, comments) : NOT_FOUND;
    if (index == NOT_FOUND && survey->schema && comments)
        index = find_by_names(survey, 0);
    if (index != NOT_FOUND)
        return index;
    if (survey->options->no_header)
        index = find_first_row(survey, comments);
    else if ((index = skip_labels(survey, comments)) == NOT_FOUND)
        index = skip_titles(survey, comments, rival);
    if (!*rival)
        *rival = find_alike(survey, index, &survey->shapes[index]);
    return index;
}

struct br_outline br__outline_find(const struct br_survey *survey) {
    const struct br_shape *rival = NULL;
    size_t comments = skip_comments(survey);
    if (comments == survey->count)
        comments = 0;
    size_t index = find_header(survey, comments, &rival);
    struct br_outline outline = try_header(survey, index);
    outline.titles = index - BR_MIN(index, comments);
    outline.matches = count_matches(survey, &outline.header);
    if (rival) {
        outline.rival_line = rival->line;
        outline.rival_is_title = !br__shape_is_comment(rival);
    }
    return outline;
}

struct br_error *br__outline_check(const struct br_outline *outline,
                                   const struct br_read_options *options) {
    if (!outline->rival_line)
        return NULL;
    struct br_error *err;
    if (options->no_header)
        err = br_error_new(BR_SYNTAX, "this line may be a comment or a row, which --no-header "
                                      "cannot tell; remove the line, or its '#'");
    else
        err = br_error_new(BR_SYNTAX,
                           "this line may be a %s or the header; use --header-line %" PRIu64
                           " if it is the header, or else --header-line %" PRIu64,
                           outline->rival_is_title ? "title" : "comment", outline->rival_line,
                           outline->header.line);
    return br__error_at(err, outline->rival_line, 1);
}
