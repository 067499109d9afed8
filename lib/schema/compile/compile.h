/*
 * What the parts of the compiler share. The first failure is kept in `error`, and each function
 * returns false or NULL after one.
 */
#ifndef BR_SCHEMA_COMPILE_COMPILE_H
#define BR_SCHEMA_COMPILE_COMPILE_H

#include "format/document.h"
#include "schema/guess.h"
#include "schema/node.h"
#include "schema/schema.h"
#include "schema/words.h"

enum br_draft_version { BR_DRAFT_4, BR_DRAFT_6, BR_DRAFT_7, BR_DRAFT_2019, BR_DRAFT_2020 };

enum br_vocabulary {
    BR_CORE = 1,
    BR_APPLICATOR = 2,
    BR_UNEVALUATED = 4,
    BR_VALIDATION = 8,
    BR_FORMAT = 16,
    BR_ANNOTATION = 32,
    BR_KNOWN_FORMATS_ONLY = 64,
};

struct br_dialect {
    enum br_draft_version draft;
    unsigned vocabularies;
};

struct br_schema_file {
    struct br_document document;
    const char *path, *uri; /**< The path to show, and the file: address of the real one. */
    struct br_node **nodes; /**< By the index of each value; NULL until it is compiled. */
    struct br_schema_file *next;
};

/** A schema with an address of its own: a file's root, or a subschema with an `$id`. */
struct br_resource {
    const char *uri;
    struct br_schema_file *file;
    struct br_node *root;
    struct br_dialect dialect;
    struct br_names anchors, dynamic_anchors; /**< To nodes. `$recursiveAnchor` is called "". */
    bool may_override; /**< Some dynamic reference may pick an anchor here. */
    struct br_resource *next;
};

/** In the `bits` of an address or anchor that two schemas claim. */
enum { BR_AMBIGUOUS = 1 };

enum br_reference_kind { BR_PLAIN_REFERENCE, BR_DYNAMIC_REFERENCE, BR_RECURSIVE_REFERENCE };

struct br_reference {
    enum br_reference_kind kind;
    struct br_node *node;
    const struct br_value *text;
    const struct br_name *anchor; /**< Set by linking if the target depends on the dynamic scope. */
    struct br_reference *next;
};

struct br_schema {
    struct br_visitor visitor;
    struct br_other_columns other_columns;
    struct br_open_rules *open_rules; /**< What `other_columns` goes by. */
    struct br_arena arena;
    struct br_node *root;
    uint32_t node_count;
    struct br_schema_file *files;
    struct br_names patterns; /**< To each br_pattern, which the schema owns. */
};

struct br_compiler {
    struct br_schema *schema;
    const struct br_schema_options *options;
    struct br_dialect default_dialect;
    struct br_error *error;
    struct br_names keywords, addresses; /**< The second leads to each resource's root. */
    struct br_resource *resources;
    struct br_node *nodes;
    struct br_reference *references, *last_reference;
    struct br_member_index *indexes;
    size_t references_met;
    struct br_buf text; /**< For building one string at a time. */
};

/* compile.c */

/** Takes `error`; NULL is no failure. */
bool br__compiler_take(struct br_compiler *compiler, struct br_error *error);

/** Takes `error`, and says that it is about the value `at` in `file`. */
bool br__compiler_blame(struct br_compiler *compiler, const struct br_schema_file *file,
                        const struct br_value *at, struct br_error *error);

/** Zeroed, and kept as long as the schema. */
void *br__compiler_alloc(struct br_compiler *compiler, size_t size);

struct br_name *br__compiler_name(struct br_compiler *compiler, struct br_names *names,
                                  const char *text, size_t length);

/** Empties `text` into a terminated copy that is kept as long as the schema. */
char *br__compiler_keep_text(struct br_compiler *compiler);

/** Gives `node` a name in `names`. */
bool br__compiler_claim(struct br_compiler *compiler, struct br_names *names, const char *text,
                        size_t length, struct br_node *node);

/** Compiles a schema that lies in `outer`, with all its subschemas. */
struct br_node *br__compile_node(struct br_compiler *compiler, struct br_resource *outer,
                                 const struct br_value *source);

/** Compiles a file that was found under `uri`, unless that is done already. Gives its root. */
struct br_node *br__compile_file(struct br_compiler *compiler, struct br_schema_file *file,
                                 const char *uri, struct br_dialect dialect);

/* keywords.c */

bool br__keywords_open(struct br_compiler *compiler);
bool br__keywords_compile(struct br_compiler *compiler, struct br_node *node);

enum br_keyword_effect {
    BR_ASSERTS,
    BR_DEFINES,  /**< It holds schemas for references to name. */
    BR_HARMLESS, /**< It is not meant to assert. */
    BR_UNKNOWN_KEYWORD,
    BR_UNKNOWN_FORMAT,
    BR_OF_ANOTHER_DRAFT, /**< It would assert there. */
    BR_HIDDEN_BY_REF,    /**< It would assert without the `$ref` beside it. */
};

/** What one key of a compiled node does. */
enum br_keyword_effect br__keyword_effect(const struct br_compiler *compiler,
                                          const struct br_node *node, const struct br_value *key);

/** Considers the name of every keyword. */
void br__keywords_consider(struct br_guess *guess);

/* mistakes.c */

/** Refuses a schema that asserts nothing by mistake, and gives notices, as the options ask. */
bool br__mistakes_find(struct br_compiler *compiler);

/* dialect.c */

const char *br__dialect_draft_name(enum br_draft_version draft);

bool br__dialect_choose_default(struct br_compiler *compiler);

/** Changes `dialect` to what `$schema` in the schema `source` names, if it has one. */
bool br__dialect_read(struct br_compiler *compiler, const struct br_schema_file *file,
                      const struct br_value *source, struct br_dialect *dialect);

/* files.c */

bool br__files_check_maps(struct br_compiler *compiler);

/** The path that `uri` stands for. NULL if there is none, which is no failure. */
const char *br__files_locate(struct br_compiler *compiler, const char *uri);

/** Reads each file once, however its path is spelled. */
struct br_schema_file *br__files_read(struct br_compiler *compiler, const char *path);

/* references.c */

/** Finds the target of every reference, reading and compiling more files on the way. */
bool br__references_link(struct br_compiler *compiler);

/* prepare.c */

/** Refuses endless loops, and fills in what speeds up evaluation. */
bool br__nodes_prepare(struct br_compiler *compiler);

/* columns.c */

bool br__columns_collect(struct br_compiler *compiler);

#endif
