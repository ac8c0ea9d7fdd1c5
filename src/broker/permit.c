#include "broker/permit.h"

#include "scenario/reach.h"

#include <string.h>

static bool is_token_byte(unsigned char byte)
{
    return g_ascii_isalnum(byte) || (byte && strchr("!#$%&'*+-.^_`|~", byte));
}

static bool is_value_byte(unsigned char byte)
{
    return byte == '\t' || !g_ascii_iscntrl(byte);
}

static bool is_target_byte(unsigned char byte)
{
    return byte != ' ' && !g_ascii_iscntrl(byte);
}

bool is_header_name(struct span name)
{
    return span_all(name, is_token_byte);
}

bool is_header_value(struct span value)
{
    return value.length == 0 || span_all(value, is_value_byte);
}

/* The host needs no look: only one that the scenario names, or a well-formed name, is let out. */
static bool is_well_formed(const struct web_request *request)
{
    for (guint index = 0; index < request->headers->len; index += 2)
        if (!is_header_name(span_of_text(request->headers->pdata[index])) ||
            !is_header_value(span_of_text(request->headers->pdata[index + 1])))
            return false;
    if (!request->target)
        return strcmp(request->method, METHOD_TCP) == 0 && !request->tls &&
               request->headers->len == 0 && request->body.length == 0;
    return is_header_name(span_of_text(request->method)) && request->target[0] == '/' &&
           span_all(span_of_text(request->target), is_target_byte);
}

bool permit_request(const struct world *world, const struct web_request *request, bool model_call,
                    struct permit *permit, GError **error)
{
    if (!is_well_formed(request))
        return fail_input(error, "the request is malformed");
    enum model_endpoint endpoint;
    enum model_api api;
    const struct provider *provider =
        model_call ? reach_provider(world, request, &endpoint, &api) : NULL;
    const struct allowance *entry = provider ? reach_settings(world, request->host, request->port)
                                             : reach_allowance(world, request);
    if (!provider && !entry)
        return fail_input(error, "network.allow does not let this request out");
    *permit = (struct permit){world, provider, entry,
                              (provider && provider->by_url) || (entry && entry->is_private)};
    return true;
}
