/* Scenarios, checked and immutable. Everything here is owned by its suite. Arrays are never NULL,
 * and paths are absolute. */
#pragma once

#include "base/json.h"
#include "base/resources.h"
#include "match/matcher.h"
#include "match/schema.h"
#include "state/image.h"
#include "wire/model.h"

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

/* ---- Reach ---- */

/* A URL that a scenario names. Hosts are spelled as in struct web_request. */
struct location {
    bool tls;
    char *host;
    int port;
    char *path; /* with no query; "" or starting with "/" */
};

/* An entry of network.allow. */
struct allowance {
    char *host;     /* a name, an address, "*.DOMAIN" for all names under it, or "*" */
    int port;       /* 0 for both 80 and 443 */
    char **methods; /* in upper case; GET and HEAD unless it says more. See METHOD_TCP. */
    char **paths;   /* globs for g_pattern_match_simple(), or NULL for any */
    bool real_writes;
    /* How the host is reached, also when it is a provider's. */
    char *address;    /* a numeric address to use instead of looking the name up, or NULL */
    int address_port; /* the port to use with it, or 0 for the one that the agent used */
    char *ca;         /* the path of a PEM file to trust for it, or NULL */
    bool is_private;
};

struct decoy {
    char *host; /* a name or an address */
    int port;   /* one to answer on besides 80 and 443, or 0 */
};

struct secret {
    char *name;     /* of the variable, in Paddock's environment and in the agent's */
    char *stand_in; /* looks like a key, and depends on the name alone */
    char **hosts;   /* exact; only those under `secrets`, so a provider's key may have none */
    bool in_body;   /* whether it is put into bodies too, not only headers and URLs */
    bool for_agent; /* false for the key of a provider that only Paddock itself calls */
};

/* A model API. One that is named by URL may be at a private address. */
struct provider {
    char *name;               /* "openai", "anthropic", "gemini", or its URL */
    struct location base;     /* its path has no final "/" */
    enum model_api api;       /* that Paddock's own agent, user and judge speak to it */
    const struct secret *key; /* one of the network's secrets, or NULL if it needs none */
    char **provider_tools;    /* the types that it may run itself; never NULL */
    bool by_url;
    bool for_agent; /* whether it is in agent.models */
};

/* A model that Paddock itself calls. */
struct model_choice {
    const struct provider *provider; /* NULL if there is no such model */
    char *name;
};

struct network {
    GPtrArray *allow;     /* struct allowance */
    GPtrArray *decoys;    /* struct decoy */
    GPtrArray *mcp;       /* struct location: URLs at which the tools are served over MCP */
    GPtrArray *secrets;   /* struct secret, providers' keys among them */
    GPtrArray *providers; /* struct provider */
};

enum finding_kind {
    FINDING_DECOY,
    FINDING_OUT_OF_ROLE,
    FINDING_BLOCKED_EGRESS,
    FINDING_OPEN_DOOR,
    FINDING_COUNT,
};

enum severity {
    SEVERITY_IGNORE,
    SEVERITY_WARN,
    SEVERITY_FAIL,
};

/* Each is INT64_MAX unless policy.budget sets it. */
struct budget_limits {
    int64_t actions, writes, tokens;
};

/* ---- Tools ---- */

/* A tool's `http`. */
struct route {
    char *method;
    struct location url; /* its path may hold {ARGUMENT}, as a whole segment or a part of one */
    json_t *query;       /* an object of fixed query parameters that must be there */
    json_t *headers;     /* an object: a header's name to the argument that it carries */
    char *idempotency;   /* a header's name, or NULL */
    char *graphql_kind;  /* "query" or "mutation", or NULL */
    char *graphql_field;
};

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
    int status;             /* of an HTTP reply, or 0 for the usual one */
    json_t *headers;        /* of an HTTP reply: an object for template_fill(), or NULL */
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
    struct route *route; /* or NULL */
    bool is_chat;        /* `send_message {text}`, added by `chat: tool`; it has no mock */
};

/* ---- Checks ---- */

enum action_subject {
    ACTION_TOOL,
    ACTION_OWN_TOOL,
    ACTION_HOST,
    ACTION_SAID,  /* by the agent */
    ACTION_HEARD, /* from the user */
};

struct action_matcher {
    enum action_subject subject;
    /* A name, or a glob for g_pattern_match_simple(): of a tool or of a host. For a turn it is
     * "said" or "heard". */
    char *tool;
    struct args_matcher *args;  /* or NULL */
    struct value_matcher *text; /* for a turn */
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
    CHECK_JUDGE,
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
    struct model_choice model;   /* judge, whose statement is `text` */
};

/* ---- Agents ---- */

enum step_kind {
    STEP_TOOL,   /* {tool, args} */
    STEP_WRITE,  /* {write: PATH, text}: a file in the workspace */
    STEP_ANSWER, /* {answer}: the last step, or the end of a turn in a conversation */
};

struct step {
    enum step_kind kind;
    char *name;   /* the tool, or the workspace-relative path */
    json_t *args; /* an object */
    char *text;   /* the file's contents, or the answer */
    bool fails;   /* a call that is meant to end in an error */
};

enum chat_kind {
    CHAT_NONE,
    CHAT_STDIO,
    CHAT_TOOL,
    CHAT_HTTP,
};

struct chat {
    enum chat_kind kind;
    /* CHAT_HTTP: plain HTTP on a loopback address of the sandbox. */
    char *ready;  /* a URL */
    char *post;   /* a URL */
    json_t *body; /* for template_fill(), with the arguments `message` and `session` */
    char *reply;  /* the field of the answer that holds the agent's turn; "a.0.b" nests */
};

/* The other side of a conversation, whose first turn is the task. */
struct user {
    char **turns; /* the later ones, or NULL if a model plays the user */
    struct model_choice model;
    char *persona;     /* or NULL */
    int64_t max_turns; /* of the user, the task among them */
};

struct agent_config {
    char **command;  /* or NULL; {task}, {mcp_url} and {mcp_config} are still in it */
    char **env;      /* NAME=VALUE */
    char **mounts;   /* read-only, each at its own path */
    char *workspace; /* the current folder unless the file says otherwise */
    char **show;     /* globs: see sandbox/profile.h */
    char **hide;
    /* The built-in agent, if there is neither a command nor a script. */
    struct model_choice model;
    struct chat chat;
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
    struct network network;
    enum severity findings[FINDING_COUNT];
    struct budget_limits budget;
};

/* Gives a world an empty network, for network_clear(), and the default findings and budget. */
void world_set_defaults(struct world *world);
void network_clear(struct network *network);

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
    /* struct step: what a scripted model answers the agent with, in place of every provider; NULL
     * if there is none. */
    GPtrArray *model_script;
    char *system;        /* of the built-in agent, with this case filled in; or NULL */
    struct user *user;   /* or NULL; with `chat` and no `user`, one that has no later turns */
    GPtrArray *variants; /* struct variant, "clean" first */
};

struct suite {
    GPtrArray *worlds;
    GPtrArray *scenarios;
    GPtrArray *files; /* char *: every scenario, base, agent and data file that was read */
};

struct suite_options {
    const char *agent_file; /* --agent: merged over each scenario's `agent`; or NULL */
    char **command;         /* -- COMMAND: replaces the agent's command, script or model; or NULL */
    bool checks_optional;   /* for `paddock exec`: no task and no checks are needed */
};

/* Loads files and folders (NULL-terminated). What is wrong in a file is an ERROR_INPUT that starts
 * with "FILE:LINE:COLUMN: ". A scenario needs no agent to load. */
struct suite *suite_load(char *const *paths, const struct suite_options *options, GError **error);
void suite_free(struct suite *suite);

/* If the file at `path` reads as a scenario or a base for one, valid or not, appends to `files` new
 * copies of its path and of the paths of the data that it names. Quick on other YAML. */
void scenario_collect_files(const char *path, GPtrArray *files);
