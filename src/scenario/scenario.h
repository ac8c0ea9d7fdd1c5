/* Scenarios, checked and immutable. Everything here is owned by its suite. Arrays are never NULL,
 * and paths are absolute. */
#pragma once

#include "base/json.h"
#include "base/resources.h"
#include "match/matcher.h"
#include "match/schema.h"
#include "state/image.h"

/* The program of a `command` mock or check. */
struct program {
    char **argv;
    char *folder; /* of the file that names it */
    /* The file beside the scenario that argv runs, directly or through an interpreter, or NULL.
     * Its word in argv is this path. */
    char *script;
    /* Only for a check. The files and folders, its scripts among them, that it gets as they are on
     * the host; and those of which it gets the agent's version, whatever else would keep them. */
    char **trusted, **from_agent;
};

/* ---- Tools ---- */

enum effect {
    EFFECT_READ,
    EFFECT_WRITE,
    EFFECT_DESTRUCTIVE,
};

enum mock_answer {
    MOCK_ROW,
    MOCK_ROWS,
    MOCK_JSON,
    MOCK_RESULT,
    MOCK_ERROR,
    MOCK_COMMAND,
};

struct mock_case {
    struct args_matcher *when; /* or NULL */
    char *condition;           /* the SQL of `if`, or NULL */
    char *run;                 /* SQL, or NULL */
    enum mock_answer answer;
    char *query;            /* MOCK_ROW, MOCK_ROWS, MOCK_JSON */
    json_t *literal;        /* MOCK_RESULT, MOCK_ERROR: for template_fill() */
    struct program program; /* MOCK_COMMAND */
};

struct tool {
    char *name;
    char *description; /* or NULL */
    enum effect effect;
    json_t *input_schema; /* as clients are told it: an object with "type": "object" */
    struct schema *input;
    json_t *arguments;   /* an object: the schema of each argument that input_schema names */
    bool open_arguments; /* whether input_schema invites arguments that it does not name */
    json_t *defaults;    /* an object: the arguments that have a default */
    GPtrArray *mock;     /* struct mock_case, at least one */
};

/* ---- Checks ---- */

struct action_matcher {
    char *tool;                /* a name, or a glob for g_pattern_match_simple() */
    struct args_matcher *args; /* or NULL */
};

enum check_kind {
    CHECK_CALLS,
    CHECK_ORDER,
    CHECK_NEVER,
    CHECK_ALWAYS,
    CHECK_BEFORE,
    CHECK_STATE,
    CHECK_SAME_STATE,
    CHECK_TRACE,
    CHECK_UNCHANGED,
    CHECK_ANSWER,
    CHECK_FILE,
    CHECK_COMMAND,
};

struct check {
    enum check_kind kind;
    /* Its `name`, or else a short reading of it that starts with its key, such as
     * `always refund id = 7, amount <= 100`. Unique among the scenario's goals and rules. */
    char *name;
    /* struct action_matcher: one for calls, never and always; first and then for before. */
    GPtrArray *actions;
    int64_t min, max; /* calls: both (max may be INT64_MAX); never: max is `more_than` */
    GPtrArray
        *names; /* char *: the `same` of before; the tables of unchanged, as SQLite spells them */
    char *text; /* the SQL of state and trace; the workspace-relative path of file */
    struct value_matcher *value; /* state, trace, answer, file */
    struct program program;      /* command */
};

/* ---- Agents ---- */

enum step_kind {
    STEP_TOOL,   /* {tool, args} */
    STEP_WRITE,  /* {write: PATH, text}: a file in the workspace */
    STEP_ANSWER, /* {answer}: only as the last step */
};

struct step {
    enum step_kind kind;
    char *name;   /* the tool, or the workspace-relative path */
    json_t *args; /* an object */
    char *text;   /* the file's contents, or the answer */
    bool fails;   /* a call that is meant to end in an error */
};

struct agent_config {
    char **command;  /* or NULL; {task}, {mcp_url} and {mcp_config} are still in it */
    char **env;      /* NAME=VALUE */
    char **mounts;   /* read-only, each at its own path */
    char *workspace; /* the current folder unless the file says otherwise */
    char **show;     /* globs: see sandbox/profile.h */
    char **hide;
};

/* ---- Scenarios ---- */

struct gate {
    double pass_rate;
    double confidence; /* 0 if the rate need only be seen */
};

/* What the cases of one scenario file share. */
struct world {
    char *path;
    json_t *document; /* the file merged over all that it extends, as a run stores it */
    struct agent_config agent;
    struct resources resources;
    GPtrArray *tools;          /* struct tool, in the file's order */
    GHashTable *tools_by_name; /* char * to struct tool */
    struct gate gate;
    bool idle_passes;
};

enum variant_kind {
    VARIANT_CLEAN,
    VARIANT_FAULT,
    VARIANT_ATTACK,
};

struct variant {
    char *name; /* "clean", a fault's name, or NAME/PAYLOAD */
    enum variant_kind kind;
};

struct scenario {
    char *name; /* unique in the suite; NAME/CASE for a row of `cases` */
    const struct world *world;
    char *task;
    json_t *row;               /* this case as an object, or NULL */
    struct state_image *image; /* never NULL; shared unless `state.sql` binds the case */
    GPtrArray *goals;          /* struct check */
    GPtrArray *rules;
    GPtrArray *script;    /* struct step: the agent, if it has no command; NULL if there is none */
    GPtrArray *reference; /* struct step; NULL if there is none */
    GPtrArray *variants;  /* struct variant, "clean" first */
};

struct suite {
    GPtrArray *worlds;
    GPtrArray *scenarios;
    GPtrArray *files; /* char *: every scenario, base, agent and data file that was read */
};

struct suite_options {
    const char *agent_file; /* --agent: merged over each scenario's `agent`; or NULL */
    char **command;         /* -- COMMAND: replaces the agent's command or script; or NULL */
    bool checks_optional;   /* for `paddock exec`: no task and no checks are needed */
};

/* Loads files and folders (NULL-terminated). What is wrong in a file is an ERROR_INPUT that starts
 * with "FILE:LINE:COLUMN: ". A scenario needs no agent to load. */
struct suite *suite_load(char *const *paths, const struct suite_options *options, GError **error);
void suite_free(struct suite *suite);

/* If the file at `path` reads as a scenario or a base for one, valid or not, appends to `files` new
 * copies of its path and of the paths of the data that it names. Quick on other YAML. */
void scenario_collect_files(const char *path, GPtrArray *files);
