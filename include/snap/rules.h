// What the user can tell attribution: --user-code, --rules and --step-mark. Zeroed rules are the defaults.
#ifndef SNAP_RULES_H
#define SNAP_RULES_H

#include <regex.h>
#include <snap/intern.h>

// Categories from a rules file are numbered on from SNAP_BUILTIN_CATEGORIES.
typedef enum snap_category {
    SNAP_CATEGORY_PARAMETER,
    SNAP_CATEGORY_GRADIENT,
    SNAP_CATEGORY_OPTIMIZER,
    SNAP_CATEGORY_ACTIVATION,
    SNAP_CATEGORY_KV_CACHE,
    SNAP_CATEGORY_TEMPORARY,
    SNAP_CATEGORY_WORKSPACE,
    SNAP_CATEGORY_KEPT,
    SNAP_CATEGORY_UNKNOWN,
    SNAP_CATEGORY_UNTRACED,
    SNAP_BUILTIN_CATEGORIES,
    SNAP_MAX_CATEGORIES = 255
} snap_category;

// A stack has this category if a frame's file, function or `file:line:function` matches.
typedef struct snap_category_rule {
    regex_t *pattern;
    uint8_t category;
} snap_category_rule;

typedef struct snap_rules {
    const char *step_mark; // the `record_function` range that ends a step, or NULL; the caller's to keep
    regex_t *user_code;    // the files that are the user's, or NULL
    SNAP_VECTOR(snap_category_rule) categories; // the first that matches wins
    snap_interner names;                        // of the added categories
} snap_rules;

bool snap_rules_user_code(snap_rules *rules, const char *pattern, snap_error *error);
// Adds the rules of a file: a category's name and a regular expression on each line.
bool snap_rules_read(snap_rules *rules, const char *path, snap_error *error);
void snap_rules_free(snap_rules *rules);

// Categories are numbered from 0 to below this.
unsigned snap_category_count(const snap_rules *rules);
const char *snap_category_name(const snap_rules *rules, unsigned category);
// The message for an unknown name lists the known ones.
bool snap_parse_category(const snap_rules *rules, snap_text name, unsigned *category, snap_error *error);

// Compiles a POSIX extended regular expression, which may use \d, \s and \w. NULL on failure.
regex_t *snap_pattern_new(const char *pattern, snap_error *error);
void snap_pattern_free(regex_t *pattern);

#endif
