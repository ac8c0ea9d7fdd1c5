#include "trace/chain.h"

#include "base/file.h"
#include "base/limits.h"

#include <string.h>

/* A member larger than this is kept as a blob, and its key gets this mark. */
#define INLINE_BYTES (64 * KIB)
#define BLOB_MARK '@'

#define HASH_OPENING "\"hash\":\""
#define HASH_CLOSING "\"}\n"
#define HASH_MEMBER_BYTES (strlen(HASH_OPENING) + DIGEST_LENGTH + strlen(HASH_CLOSING))

struct chain {
    const struct store *store;
    int fd;
    struct digest last;
    json_int_t records;
    int64_t size;
    bool broken;
};

struct chain *chain_create(const struct store *store, const char *id, GError **error)
{
    int fd = store_open_trace(store, id, true, error);
    if (fd < 0)
        return NULL;
    struct chain *chain = g_new0(struct chain, 1);
    *chain = (struct chain){.store = store, .fd = fd};
    return chain;
}

void chain_free(struct chain *chain)
{
    if (chain)
        fd_close(&chain->fd);
    g_free(chain);
}

static bool append_member(struct chain *chain, GString *line, const char *key, const json_t *value,
                          GError **error)
{
    size_t member_start = line->len;
    json_write_string(line, key, strlen(key));
    g_string_append_c(line, ':');
    size_t value_start = line->len;
    json_write(line, value);
    struct span text = span_of_string(line);
    span_take(&text, value_start);
    if (text.length > INLINE_BYTES) {
        struct digest digest = digest_of(text.bytes, text.length);
        if (!store_put_blob(chain->store, &digest, text, error))
            return false;
        chain->size += (int64_t)text.length;
        g_string_truncate(line, member_start);
        g_string_append_printf(line, "\"%c%s\":\"%s\"", BLOB_MARK, key, digest.hex);
    }
    g_string_append_c(line, ',');
    return true;
}

/* Ends a line that has all of its members but the hash. */
static struct digest append_hash(GString *line, const struct digest *previous)
{
    struct digest digest = digest_after(previous, line->str, line->len);
    g_string_append(line, HASH_OPENING);
    g_string_append(line, digest.hex);
    g_string_append(line, HASH_CLOSING);
    return digest;
}

bool chain_append(struct chain *chain, json_t *record, GError **error)
{
    g_autoptr(json_t) owned = record;
    if (chain->broken || !owned)
        return fail_system(error, "the trace is incomplete");
    chain->broken = true;
    g_autoptr(GString) line = g_string_append_c(g_string_sized_new(512), '{');
    const char *key;
    json_t *value;
    json_object_foreach (owned, key, value)
        if (!append_member(chain, line, key, value, error))
            return false;
    struct digest digest = append_hash(line, &chain->last);
    if (!fd_write_all(chain->fd, line->str, line->len))
        return fail_errno(error, "cannot write the trace");
    chain->last = digest;
    chain->records++;
    chain->size += (int64_t)line->len;
    chain->broken = false;
    return true;
}

int64_t chain_size(const struct chain *chain)
{
    return chain->size;
}

json_t *chain_seal(const struct chain *chain)
{
    return json_pack("{sI ss}", "records", chain->records, "hash", chain->last.hex);
}

/* Moves *last on if `line` is the link that follows it. */
static bool follows(struct span line, struct digest *last)
{
    if (line.length <= HASH_MEMBER_BYTES)
        return false;
    struct span members = span_take(&line, line.length - HASH_MEMBER_BYTES);
    *last = digest_after(last, members.bytes, members.length);
    return span_is(span_take(&line, strlen(HASH_OPENING)), HASH_OPENING) &&
           span_is(span_take(&line, DIGEST_LENGTH), last->hex) && span_is(line, HASH_CLOSING);
}

static json_t *read_record(const struct store *store, struct span line, GError **error)
{
    g_autoptr(json_t) record = json_parse_stored(line.bytes, line.length, error);
    json_object_del(record, "hash");
    const char *key;
    json_t *value;
    void *next;
    json_object_foreach_safe(record, next, key, value)
    {
        if (key[0] != BLOB_MARK)
            continue;
        g_autoptr(GString) blob = store_get_blob(store, json_string_value(value), error);
        json_t *member = blob ? json_parse_stored(blob->str, blob->len, error) : NULL;
        if (!member)
            return NULL;
        json_object_set_new(record, key + 1, member);
        json_object_del(record, key);
    }
    return g_steal_pointer(&record);
}

static bool read_records(const struct store *store, FILE *file, const json_t *seal,
                         void (*visit)(json_t *record, void *context), void *context,
                         GError **error)
{
    g_autofree char *bytes = NULL;
    size_t capacity = 0;
    struct digest last = {0};
    int64_t sealed = json_get_integer(seal, "records");
    int64_t count = 0;
    for (ssize_t length; (length = getline(&bytes, &capacity, file)) > 0; count++) {
        struct span line = {bytes, (size_t)length};
        if (count == sealed)
            return fail_input(error, "it was altered: it goes on past its last record");
        if (bytes[length - 1] != '\n')
            break;
        if (!follows(line, &last))
            return fail_input(error, "it was altered at line %" G_GINT64_FORMAT, count + 1);
        g_autoptr(json_t) record = read_record(store, line, error);
        if (!record)
            return false;
        visit(record, context);
    }
    if (count < sealed)
        return fail_input(
            error, "it was cut: %" G_GINT64_FORMAT " of %" G_GINT64_FORMAT " records are left",
            count, sealed);
    return json_is_text(json_object_get(seal, "hash"), last.hex) ||
           fail_input(error, "it was altered: its last hash is not the one in trials.jsonl");
}

bool chain_read(const struct store *store, const char *id, const json_t *seal,
                void (*visit)(json_t *record, void *context), void *context, GError **error)
{
    int fd = store_open_trace(store, id, false, error);
    if (fd < 0)
        return false;
    g_autoptr(FILE) file = fdopen(fd, "r");
    g_assert(file);
    if (read_records(store, file, seal, visit, context, error))
        return true;
    g_prefix_error(error, "the trace of trial %s cannot be trusted: ", id);
    return false;
}
