/* The tokens of a GraphQL document. */
#pragma once

#include "base/json.h"
#include "base/span.h"

struct graphql_tokens {
    struct span document, rest;
    enum {
        TOKEN_END,
        TOKEN_MARK,
        TOKEN_NAME,
        TOKEN_LITERAL,
    } kind;
    struct span text; /* of the current token, as it is spelt */
    json_t *literal;  /* the number or string that it stands for */
    GError *error;    /* the first one; every token after it is TOKEN_END */
};

/* Moves to the next token. */
void graphql_advance(struct graphql_tokens *tokens);

/* Sets `error`, with the line and column of the current token. */
void graphql_fail(struct graphql_tokens *tokens, const char *format, ...) G_GNUC_PRINTF(2, 3);
