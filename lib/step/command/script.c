#include "step/command/script.h"

#include <ctype.h>

enum { DEEPEST_NESTING = 64 };

/* Just enough of the shell's grammar to know which quotes are open. */
struct lexer {
    /* What is open: ' " ` ( for itself, A for arithmetic, # for a comment. */
    char open[DEEPEST_NESTING];
    size_t depth;
    bool escaped, saw_here_document, in_here_document, too_deep;
    char previous;
    enum br_place place;
};

static char innermost(const struct lexer *lexer) {
    return (char)(lexer->depth ? lexer->open[lexer->depth - 1] : '(');
}

static void push(struct lexer *lexer, char kind) {
    lexer->too_deep = lexer->too_deep || lexer->depth == DEEPEST_NESTING;
    if (!lexer->too_deep)
        lexer->open[lexer->depth++] = kind;
}

static void lex_unquoted(struct lexer *lexer, const char *p, bool starts_word) {
    char inside = innermost(lexer);
    if (*p == '\'' || *p == '"')
        push(lexer, *p);
    else if (*p == '(')
        push(lexer, inside == 'A' || lexer->previous == '(' ? 'A' : '(');
    else if (*p == ')' && lexer->depth && inside != '`')
        lexer->depth--;
    else if (*p == '#' && starts_word)
        push(lexer, '#');
    else if (*p == '<' && lexer->previous == '<' && inside != 'A')
        lexer->saw_here_document = true;
    else if (*p == '\n')
        lexer->in_here_document = lexer->saw_here_document;
}

static void lex(struct lexer *lexer, const char *p) {
    char inside = innermost(lexer), byte = *p;
    bool quoted = inside == '\'' || inside == '"';
    bool starts_word = !lexer->previous || strchr(" \t\n;&|(", lexer->previous);
    if (lexer->escaped) {
        lexer->escaped = false;
        byte = '\\';
    } else if (inside == '\'' || inside == '#') {
        lexer->depth -= byte == (inside == '#' ? '\n' : '\'');
    } else if (byte == '\\') {
        lexer->escaped = true;
    } else if (byte == '`' || (byte == '"' && inside == '"')) {
        if (byte == inside)
            lexer->depth--;
        else
            push(lexer, byte);
    } else if (inside != '"' || (byte == '(' && lexer->previous == '$')) {
        lex_unquoted(lexer, p, starts_word);
        quoted = false;
    }
    lexer->previous = byte;
    if (!quoted && strchr(" \t\n;&|()<>`", byte))
        lexer->place = BR_STARTING_WORD;
    else if (byte == '/')
        lexer->place = BR_IN_PATH;
    else if (lexer->place == BR_STARTING_WORD && byte != '\'' && byte != '"')
        lexer->place = BR_IN_WORD;
}

static size_t add_parameter(struct br_script *script, struct br_parameter parameter) {
    br__buf_add(&script->parameters, &parameter, sizeof parameter);
    return script->parameters.length / sizeof parameter;
}

static struct br_error *add_reference(struct br_script *script, struct br_buf *body,
                                      struct lexer *lexer, const struct br_piece *piece) {
    char inside = innermost(lexer);
    if (inside == '#')
        return NULL;
    if (lexer->in_here_document || lexer->escaped || lexer->too_deep)
        return br_error_new(BR_USAGE, "--shell cannot put a placeholder after a backslash or in a "
                                      "here-document; assign it to a variable first");
    size_t number =
        add_parameter(script, (struct br_parameter){*piece, lexer->place, inside == 'A'});
    /* Variables, because "$1" means something else in a function or after `shift`. */
    br__buf_printf(&script->text, "batchrun_%zu=${%zu}; ", number, number);
    /* This form expands to one word, whether or not it stands in double quotes. */
    const char *around = inside == '\'' ? "'" : "";
    if (inside == 'A')
        br__buf_printf(body, "${batchrun_%zu}", number);
    else
        br__buf_printf(body, "%s${batchrun_%zu+\"$batchrun_%zu\"}%s", around, number, number,
                       around);
    lexer->previous = '}';
    lexer->place = lexer->place == BR_IN_PATH ? BR_IN_PATH : BR_IN_WORD;
    return NULL;
}

/* Whether one of `references`, which end in NULL, stands where the shell would expand it. */
static bool mentions(const char *source, const char *const *references) {
    struct lexer lexer = {0};
    for (const char *p = source; *p; lex(&lexer, p++))
        for (size_t i = 0; innermost(&lexer) != '\'' && !lexer.escaped && references[i]; i++)
            if (strncmp(p, references[i], strlen(references[i])) == 0)
                return true;
    return false;
}

static bool refers_to_first_item(const char *source) {
    return mentions(source, (const char *const[]){"$1", "${1", "BATCHRUN_ITEM", NULL});
}

static bool refers_to_all_items(const char *source) {
    return mentions(source, (const char *const[]){"$@", "${@", "$*", NULL});
}

static void add_text(struct br_buf *body, struct lexer *lexer, const struct br_piece *piece) {
    br__buf_add(body, piece->text, piece->length);
    for (size_t i = 0; i < piece->length; i++)
        lex(lexer, piece->text + i);
}

static struct br_error *append_item(struct br_buf *body, const struct lexer *lexer,
                                    const char *reference) {
    if (body->failed)
        return br_error_no_memory();
    while (body->length && isspace((unsigned char)body->data[body->length - 1]))
        body->length--;
    /* After any of these, the item would be run as a command. */
    const char *last_word = br__buf_text(body) + body->length;
    while (last_word > body->data && !isspace((unsigned char)last_word[-1]))
        last_word--;
    if (lexer->depth || !body->length || strchr(";&|", body->data[body->length - 1]) ||
        strchr(last_word, '#'))
        return br_error_new(BR_USAGE, "the --shell script needs {} where the item should go");
    br__buf_add_text(body, reference);
    return NULL;
}

struct br_error *br__script_prepare(struct br_script *script, const char *source,
                                    struct br_subject *subject, bool appends) {
    struct lexer lexer = {0};
    struct br_buf body = {0};
    struct br_error *err = NULL;
    /* A record can be longer than a parameter may be, and arrives on standard input. */
    bool refers = refers_to_first_item(source) || refers_to_all_items(source);
    if (appends || refers)
        add_parameter(script, (struct br_parameter){.piece = {BR_PIECE_ITEM, "", 0}});
    const char *rest = source;
    for (struct br_piece piece; !err && br__template_next(&rest, subject, &piece);) {
        if (piece.kind == BR_PIECE_TEXT)
            add_text(&body, &lexer, &piece);
        else
            err = add_reference(script, &body, &lexer, &piece);
    }
    if (!err && appends && !refers && !br__template_refers_to(source, subject))
        err = append_item(&body, &lexer, " \"$1\"");
    br__buf_add_text(&script->text, br__buf_text(&body));
    br__buf_text(&script->text);
    if (!err && (body.failed || script->text.failed || script->parameters.failed))
        err = br_error_no_memory();
    br__buf_release(&body);
    return err;
}

static bool is_bare_word(const struct lexer *lexer, const char *after) {
    return innermost(lexer) == '(' && !lexer->escaped && !lexer->in_here_document &&
           strchr(" \t\n", lexer->previous) && strchr(" \t\n;&|)", *after);
}

struct br_error *br__script_prepare_batch(struct br_script *script, const char *source,
                                          struct br_subject *subject, bool appends,
                                          bool *takes_items) {
    static const struct br_piece all_items = {BR_PIECE_TEXT, "\"$@\"", 4};
    struct lexer lexer = {0};
    struct br_buf *text = &script->text;
    const char *rest = source;
    for (struct br_piece piece; br__template_next(&rest, subject, &piece);) {
        if (piece.kind == BR_PIECE_TEXT)
            add_text(text, &lexer, &piece);
        else if (piece.kind == BR_PIECE_ITEM && is_bare_word(&lexer, rest))
            add_text(text, &lexer, &all_items);
        else if (innermost(&lexer) != '#')
            return br_error_new(BR_USAGE, "with --batch, the only placeholder in a --shell script "
                                          "is a bare {}; or loop with: for item in \"$@\"");
    }
    *takes_items = refers_to_all_items(br__buf_text(text));
    /* It would work on one item, and all of them would count as good. */
    if (!*takes_items && refers_to_first_item(source) && !strstr(source, "shift"))
        return br_error_new(BR_USAGE,
                            "with --batch, the script must take all its items, as \"$@\"");
    *takes_items = *takes_items || refers_to_first_item(source);
    struct br_error *err = NULL;
    if (appends && !*takes_items) {
        err = append_item(text, &lexer, " \"$@\"");
        *takes_items = true;
    }
    br__buf_text(text);
    return err ? err : br__buf_error(text);
}

void br__script_release(struct br_script *script) {
    br__buf_release(&script->text);
    br__buf_release(&script->parameters);
}
