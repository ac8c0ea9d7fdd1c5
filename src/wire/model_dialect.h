/* What each model API's file provides, and the parts that they share. Private to wire/model*.c. */
#pragma once

#include "wire/model.h"

/* As json_parse(), but an integer past 64 bits, which tools' schemas often hold, is no error. */
json_t *model_parse(struct span text, GError **error);

/* A member's value, or NULL if it is absent or null. */
json_t *member_of(const json_t *object, const char *key);

/* A member's string, or "". */
const char *text_of(const json_t *object, const char *key);

/* Whether the member "type" is exactly this. */
bool has_type(const json_t *object, const char *type);

/* Whether an option is there, and is neither false nor an empty list. */
bool is_switched_on(const json_t *option);

/* `FOR_EACH_ITEM (item, value)` walks an array. Any other value counts as a list of one, as it does
 * for Gemini, so that no shape hides anything; NULL and null count as empty. */
json_t *item_at(const json_t *list, size_t index);
#define FOR_EACH_ITEM(item, list) \
    for (size_t item##_index = 0, item##_once = 1; item##_once; item##_once = 0) \
        for (json_t * (item) = NULL; ((item) = item_at(list, item##_index)); item##_index++)

/* ---- A turn that is being read ---- */

/* Starts the id of a call that came without one. */
#define MADE_UP_ID "unnamed_"

struct draft_call {
    json_t *call;
    GString *arguments; /* JSON text that arrives in pieces; if any does, it replaces "args" */
    bool is_custom;     /* whether that is free text instead */
};

struct draft {
    json_t *turn;
    GString *text;
    GPtrArray *calls; /* struct draft_call */
    GPtrArray *provider_calls;
    GHashTable *slots; /* a stream's own name for a call, to its struct draft_call */
    json_t *kept;      /* an object, for what a dialect must remember between events */
    bool whole;        /* whether the reply has said that it is over */
};

struct draft *draft_new(void);
/* Frees the draft and returns its turn. */
json_t *draft_finish(struct draft *draft);

/* `args` may be a value, JSON text in a string, or NULL. */
struct draft_call *draft_add_call(struct draft *draft, const char *id, const char *name,
                                  json_t *args);
void draft_add_arguments(struct draft_call *call, json_t *args);
struct draft_call *draft_add_provider_call(struct draft *draft, const char *name, json_t *args);
void draft_add_text(struct draft *draft, const json_t *string);

/* `side` is "input" or "output". Nothing is set unless `usage` has one of the NULL-terminated
 * `keys`, whose values are added up. */
void draft_set_tokens(struct draft *draft, const char *side, const json_t *usage,
                      const char *const *keys);
#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Takes any API's word for why a turn ended, and marks the reply as whole. "" does nothing. */
void draft_stop(struct draft *draft, const char *reason);

/* ---- A conversation that is being read ---- */

struct reading {
    json_t *conversation;
    GString *system;
    json_t *provider_tools; /* an object, as a set */
    json_t *call_names;     /* an object: a call's id to its tool */
    struct draft *turn;     /* the assistant's message that is still open, or NULL */
};

void reading_begin(struct reading *reading);
/* Returns the conversation. */
json_t *reading_finish(struct reading *reading);

/* Sets a member of the conversation, unless `value` is NULL. */
void reading_set(struct reading *reading, const char *key, json_t *value);

/* The assistant's open message, which any other message ends. */
struct draft *reading_turn(struct reading *reading);
void reading_end_turn(struct reading *reading);

/* `content` is a string, a part, or a list of parts. `name` may be "". */
void reading_add_system(struct reading *reading, const json_t *content);
void reading_add_user(struct reading *reading, const json_t *content);
void reading_add_result(struct reading *reading, const char *id, const char *name,
                        const json_t *content);

/* Appends the text of `content`, a line for each part. `reading` is NULL in a reply. */
void content_append(GString *out, const json_t *content, struct reading *reading);

/* Whether it holds a URL that the provider would fetch. */
bool names_remote_file(const json_t *part);

/* Returns the tool, which the conversation owns. `description` and `schema` may be NULL. */
json_t *reading_add_tool(struct reading *reading, const char *name, json_t *description,
                         json_t *schema);
void reading_add_provider_tool(struct reading *reading, const char *type);

/* Takes the schema from OpenAI's or Anthropic's description of the answer's format. */
void reading_set_format(struct reading *reading, const json_t *format);

/* A new copy of a tool's type without its version: "web_search" for "web_search_20250305" and for
 * "web_search_preview". It is "unknown" if `type` is no plain string. */
char *tool_family(const json_t *type);

/* ---- Writing ---- */

/* Adds `part`, which it takes, to the list `key` of the last message if that has this role, or else
 * of a new one. */
void messages_add_part(json_t *messages, const char *role, const char *key, json_t *part);

/* A new reference to a call's arguments, or an empty object if they are not an object. */
json_t *call_object_args(const json_t *call);

/* A new {"name", "description", SCHEMA_KEY} for a conversation's tool. */
json_t *tool_declaration(const json_t *tool, const char *schema_key);

void set_unless_empty(json_t *object, const char *key, json_t *array);

/* Scripted replies all bear this time, so that they are the same in each run. */
#define ANSWER_TIME 1735689600

/* A new string: `prefix` and the answer's id. */
json_t *answer_id(const struct model_answer *answer, const char *prefix);
bool answer_is_custom(const struct model_answer *answer);

/* The answer's text, or its call's arguments as the tool takes them: as a new string, and as a new
 * array of the pieces in which a stream brings it. */
char *answer_content(const struct model_answer *answer);
json_t *answer_pieces(const struct model_answer *answer);

struct status_name {
    int status;
    const char *name;
};

/* `names` end with a status of 0. */
const char *status_name_of(const struct status_name *names, int status, const char *otherwise);

/* ---- The APIs ---- */

struct dialect {
    const char *name;
    void (*read_request)(struct reading *reading, const json_t *body,
                         const struct web_request *request);
    /* A reply that is not streamed is one event. */
    void (*read_event)(struct draft *draft, json_t *event);
    /* Returns the body, appends to `target` and adds the headers that only this API needs. */
    json_t *(*write_request)(const json_t *conversation, const char *key, GString *target,
                             GPtrArray *headers);
    json_t *(*write_error)(int status, json_t *message);
    json_t *(*write_answer)(const struct model_answer *answer);
    /* An array. An event with a "type" is sent under that name, and a string as it is. */
    json_t *(*write_events)(const struct model_answer *answer);
    /* For a stream that was cut off. NULL if read_event() takes each piece as it comes. */
    void (*read_piece)(struct draft *draft, json_t *event);
};

extern const struct dialect chat_dialect, responses_dialect, anthropic_dialect, gemini_dialect;

json_t *openai_error(int status, json_t *message);

/* The error that an event or a body reports, or NULL. */
const json_t *reported_error(const json_t *event);
