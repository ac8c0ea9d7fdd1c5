/* JSON is written here with ' for ", and ` for a " inside a string. */
#include "unit.h"

#include "wire/model.h"

#include <string.h>

static char *quoted(const char *text)
{
    GString *json = g_string_new(text);
    g_string_replace(json, "'", "\"", 0);
    g_string_replace(json, "`", "\\\"", 0);
    return g_string_free(json, FALSE);
}

static void assert_json(const json_t *value, const char *expected)
{
    g_autofree char *actual = json_text(value);
    g_autofree char *wanted = quoted(expected);
    assert_string_equal(actual, wanted);
}

static struct web_request *request_of(const char *method, const char *target, const char *body)
{
    g_autofree char *json = quoted(body);
    return web_request_copy(
        &(struct web_request){true, "llm.example", 443, method, target, NULL, span_of_text(json)});
}

static json_t *conversation_of(enum model_api api, const char *body)
{
    struct web_request *request =
        request_of("POST", "/v1beta/models/gemini-x:streamGenerateContent?alt=sse", body);
    json_t *conversation = model_read_request(api, request, NULL);
    web_request_free(request);
    return conversation;
}

static void assert_read(enum model_api api, const char *body, const char *key, const char *expected)
{
    g_autoptr(json_t) conversation = conversation_of(api, body);
    assert_non_null(conversation);
    assert_json(json_object_get(conversation, key), expected);
}

static json_t *turn_of(enum model_api api, const char *body, GError **error)
{
    g_autofree char *json = quoted(body);
    return model_read_reply(api, span_of_text(json), error);
}

static void assert_turn(enum model_api api, const char *body, const char *expected)
{
    g_autoptr(json_t) turn = turn_of(api, body, NULL);
    g_autofree char *json = quoted(expected);
    g_autoptr(json_t) wanted = json_parse(json, strlen(json), NULL);
    assert_non_null(wanted);
    if (!json_equal(turn, wanted))
        assert_json(turn, expected);
}

#define DATA(json) "data: " json "\n\n"

static void only_inference_and_harmless_endpoints_are_open(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *method, *target, *base, *body;
        enum model_endpoint endpoint;
        enum model_api api;
    } cases[] = {
        {"POST", "/v1/chat/completions", "/v1", "", ENDPOINT_INFERENCE, API_CHAT},
        {"POST", "/v1/chat/completions", "", "", ENDPOINT_INFERENCE, API_CHAT},
        {"POST", "/v1beta/openai/chat/completions", "", "", ENDPOINT_INFERENCE, API_CHAT},
        {"POST", "/a/b/responses", "/a/b", "", ENDPOINT_INFERENCE, API_RESPONSES},
        {"POST", "/v1/messages?beta=true", "/v1", "", ENDPOINT_INFERENCE, API_ANTHROPIC},
        {"POST", "/v1alpha/models/g-1.5%3AgenerateContent", "", "", ENDPOINT_INFERENCE, API_GEMINI},
        {"POST", "/v1/messages/count_tokens", "/v1", "{}", ENDPOINT_HARMLESS, API_ANTHROPIC},
        {"GET", "/v1beta/models?key=k", "", "", ENDPOINT_HARMLESS, API_GEMINI},
        {"GET", "/v1/models/org/name", "/v1", "", ENDPOINT_HARMLESS, API_CHAT},
        {"POST", "/v1/messages/count_tokens", "/v1", "{'mcp_servers':[{}]}", ENDPOINT_NONE, 0},
        {"POST", "/v1/moderations", "/v1", "{'input':[{'url':'http://a'}]}", ENDPOINT_NONE, 0},
        {"POST", "/v1/messages/batches", "/v1", "", ENDPOINT_NONE, 0},
        {"POST", "/v1/traces/ingest", "/v1", "", ENDPOINT_NONE, 0},
        {"POST", "/v1/completions", "/v1", "", ENDPOINT_NONE, 0},
        {"POST", "/v12/responses", "/v1", "", ENDPOINT_NONE, 0},
        {"GET", "/v1/chat/completions", "/v1", "", ENDPOINT_NONE, 0},
        {"GET", "/v1/responses/resp_1", "/v1", "", ENDPOINT_NONE, 0},
        {"GET", "/v1/models/%2e%2e/files", "/v1", "", ENDPOINT_NONE, 0},
        {"DELETE", "/v1/models/mine", "/v1", "", ENDPOINT_NONE, 0},
    };
    for (size_t at = 0; at < G_N_ELEMENTS(cases); at++) {
        struct web_request *request =
            request_of(cases[at].method, cases[at].target, cases[at].body);
        enum model_api api = API_CHAT;
        assert_int_equal(model_endpoint_of(request, cases[at].base, &api), cases[at].endpoint);
        if (cases[at].endpoint != ENDPOINT_NONE)
            assert_int_equal(api, cases[at].api);
        web_request_free(request);
    }
}

static void all_four_apis_read_as_the_same_conversation(void **state G_GNUC_UNUSED)
{
    static const char *const bodies[] = {
        [API_CHAT] = "{'messages':[{'role':'developer','content':'S'},{'role':'user','content':"
                     "[{'type':'text','text':'U'}]},{'role':'assistant','content':'A','tool_calls':"
                     "[{'id':'c','function':{'name':'f','arguments':'{`n`:1}'}}]},{'role':'tool',"
                     "'tool_call_id':'c','content':'{}'}],'tools':[{'type':'function','function':"
                     "{'name':'f','description':'D','parameters':{'a':1}}}]}",
        [API_RESPONSES] =
            "{'instructions':'S','input':[{'role':'user','content':'U'},{'type':'reasoning'},"
            "{'role':'assistant','content':[{'type':'output_text','text':'A'}]},{'type':"
            "'function_call','call_id':'c','name':'f','arguments':'{`n`:1}'},{'type':"
            "'function_call_output','call_id':'c','output':'{}'}],'tools':[{'type':'function',"
            "'name':'f','description':'D','parameters':{'a':1}}]}",
        [API_ANTHROPIC] =
            "{'system':[{'type':'text','text':'S'}],'messages':[{'role':'user','content':'U'},"
            "{'role':'assistant','content':[{'type':'thinking','thinking':'T'},{'type':'text',"
            "'text':'A'},{'type':'tool_use','id':'c','name':'f','input':{'n':1}}]},{'role':'user',"
            "'content':[{'type':'tool_result','tool_use_id':'c','content':'{}'}]}],'tools':"
            "[{'name':'f','description':'D','input_schema':{'a':1}}]}",
        [API_GEMINI] =
            "{'system_instruction':{'parts':{'text':'S'}},'contents':[{'parts':[{'text':'U'}]},"
            "{'role':'model','parts':[{'text':'T','thought':true},{'text':'A'},{'function_call':"
            "{'id':'c','name':'f','args':{'n':1}}}]},{'parts':[{'functionResponse':{'id':'c',"
            "'name':'f','response':{}}}]}],'tools':{'function_declarations':[{'name':'f',"
            "'description':'D','parametersJsonSchema':{'a':1}}]}}"};
    for (enum model_api api = API_CHAT; api <= API_GEMINI; api++) {
        assert_read(api, bodies[api], "system", "'S'");
        assert_read(
            api, bodies[api], "messages",
            "[{'role':'user','text':'U'},{'role':'assistant','text':'A','calls':[{'id':'c',"
            "'name':'f','args':{'n':1}}]},{'role':'tool','id':'c','name':'f','text':'{}'}]");
        assert_read(api, bodies[api], "tools", "[{'name':'f','description':'D','schema':{'a':1}}]");
        assert_read(api, bodies[api], "provider_tools", "[]");
    }
    assert_read(API_GEMINI, "{}", "model", "'gemini-x'");
    assert_read(API_GEMINI, "{}", "stream", "true");
    assert_read(API_RESPONSES, "{'previous_response_id':'r'}", "earlier", "'r'");
}

static void settings_are_kept_but_not_labels(void **state G_GNUC_UNUSED)
{
    assert_read(API_RESPONSES,
                "{'model':'m','input':'U','tool_choice':'none','seed':null,'user':'u',"
                "'prompt_cache_key':'k','client_metadata':{},'max_output_tokens':5}",
                "settings", "{'tool_choice':'none','max_output_tokens':5}");
    assert_read(API_GEMINI, "{'contents':[],'generationConfig':{'topK':1}}", "settings",
                "{'generationConfig':{'topK':1}}");
}

static void whatever_the_provider_would_run_is_found(void **state G_GNUC_UNUSED)
{
    static const struct {
        enum model_api api;
        const char *body, *found;
    } cases[] = {
        {API_CHAT, "{'web_search_options':{}}", "['web_search']"},
        {API_CHAT, "{'model':'gpt-4o-search-preview'}", "['web_search']"},
        {API_CHAT, "{'tools':[{'type':'new','function':{}},3]}", "['new','unknown']"},
        {API_CHAT, "{'tools':[{'type':'function\\u0000'}]}", "['unknown']"},
        {API_CHAT,
         "{'messages':[{'content':[{'type':'image_url','image_url':{'url':'http://a'}}]}]}",
         "['remote_file']"},
        {API_CHAT,
         "{'messages':[{'content':[{'type':'image_url','image_url':{'url':'data:,'}}]}],"
         "'web_search_options':null,'plugins':[]}",
         "[]"},
        {API_RESPONSES,
         "{'tools':[{'type':'web_search_preview_2025_03_11'},{'type':'web_search'},"
         "{'type':'mcp'}],'prompt':{'id':'p'}}",
         "['web_search','mcp','prompt']"},
        {API_RESPONSES, "{'tools':[{'type':'namespace','tools':[{'type':'mcp'}]}]}", "['mcp']"},
        {API_RESPONSES,
         "{'input':[{'type':'additional_tools','role':'developer','tools':"
         "[{'type':'mcp'}]}]}",
         "['mcp']"},
        {API_RESPONSES,
         "{'input':[{'type':'configuration_update','tools':{'add':"
         "[{'type':'file_search'}]}}]}",
         "['file_search']"},
        {API_RESPONSES,
         "{'tools':[{'type':'shell','environment':{'type':'container_auto'}},"
         "{'type':'tool_search'}]}",
         "['shell','tool_search']"},
        {API_RESPONSES,
         "{'tools':[{'type':'shell'},{'type':'local_shell'},{'type':'apply_patch'},"
         "{'type':'computer_use_preview'},{'type':'custom'},{'type':'tool_search',"
         "'execution':'client'}],'background':false}",
         "[]"},
        {API_ANTHROPIC,
         "{'tools':[{'type':'web_fetch_20250910','name':'bash'}],'mcp_servers':[{}]}",
         "['web_fetch','mcp']"},
        {API_ANTHROPIC,
         "{'messages':[{'role':'system','content':[{'type':'tool_addition','tool':"
         "{'definition':{'type':'code_execution_20250825'}}}]}]}",
         "['code_execution']"},
        {API_ANTHROPIC,
         "{'messages':[{'role':'user','content':[{'type':'tool_result','content':"
         "[{'type':'image','source':{'url':'http://a'}}]}]}]}",
         "['remote_file']"},
        {API_ANTHROPIC,
         "{'tools':[{'type':'bash_20250124'},{'type':'text_editor_20250728'},"
         "{'type':'memory_20250818'},{'type':'computer_20251124'}]}",
         "[]"},
        {API_GEMINI, "{'tools':[{'functionDeclarations':[],'googleSearch':{}},{'url_context':{}}]}",
         "['google_search','url_context']"},
        {API_GEMINI,
         "{'cached_content':'c','contents':{'parts':{'fileData':{'fileUri':'http://a'}}}}",
         "['remote_file','cached_content']"},
    };
    for (size_t at = 0; at < G_N_ELEMENTS(cases); at++)
        assert_read(cases[at].api, cases[at].body, "provider_tools", cases[at].found);
}

static void a_request_is_read_whole_or_not_at_all(void **state G_GNUC_UNUSED)
{
    assert_null(conversation_of(API_CHAT, "{'tools':[{'type':'mcp'}],'tools':[]}"));
    assert_null(conversation_of(API_CHAT, "[]"));
    assert_null(conversation_of(API_CHAT, ""));
    assert_read(API_CHAT, "{'model':'m','seed':18446744073709551615}", "model", "'m'");

    struct web_request *request = request_of("POST", "/v1/responses", "{}");
    headers_add((GPtrArray *)request->headers, "content-encoding", "zstd");
    g_autoptr(GError) error = NULL;
    assert_null(model_read_request(API_RESPONSES, request, &error));
    assert_int_equal(error->code, ERROR_INPUT);
    web_request_free(request);
}

static void an_image_stands_as_a_note(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) conversation = conversation_of(
        API_GEMINI,
        "{'contents':[{'parts':[{'inlineData':{'mimeType':'image/png','data':'AA'}}]}]}");
    const json_t *message = json_array_get(json_object_get(conversation, "messages"), 0);
    assert_true(g_regex_match_simple("^\\[image/png [0-9a-f]{16}]$",
                                     json_get_string(message, "text"), 0, 0));
}

#define CALL_DELTA(call) DATA("{'choices':[{'delta':{'tool_calls':[" call "]}}]}")
#define TWO_CALLS(first, second) \
    "{'text':'','stop':'tool_calls','calls':[{'id':'" first "','name':'f','args':{'n':1}}," \
    "{'id':'" second "','name':'g','args':{}}]}"

static void chat_streams_are_joined_however_sloppy(void **state G_GNUC_UNUSED)
{
    /* clang-format off */
    assert_turn(API_CHAT,
        CALL_DELTA("{'index':0,'id':'a','function':{'name':'f','arguments':'{`n'}}")
        CALL_DELTA("{'index':1,'id':'b','function':{'name':'g','arguments':''}}")
        ": keep-alive\r\n\r\n"
        CALL_DELTA("{'index':0,'function':{'name':'f','arguments':'`:1}'}}")
        "data:[DONE]", TWO_CALLS("a", "b"));
    assert_turn(API_CHAT,
        CALL_DELTA("{'index':0,'id':'a','function':{'name':'f','arguments':{'n':1}}}")
        CALL_DELTA("{'index':0,'id':'b','function':{'name':'g','arguments':'{}'}}")
        DATA("{'choices':[{'delta':{},'finish_reason':'stop'}]}"), TWO_CALLS("a", "b"));
    assert_turn(API_CHAT,
        CALL_DELTA("{'function':{'name':'f','arguments':'{`n`:1}'}}")
        CALL_DELTA("{'function':{'name':'g','arguments':'{}'}}")
        DATA("[DONE]"), TWO_CALLS("unnamed_0", "unnamed_1"));
    assert_turn(API_CHAT,
        "{'choices':[{'message':{'content':'A'},'finish_reason':'length'},{'index':1,'message':"
        "{'content':'B','tool_calls':[{'id':'a','function':{'name':'f','arguments':'{oops'}},"
        "{'id':'b','custom':{'name':'g','input':'{}'}}]}}],"
        "'usage':{'prompt_tokens':-5,'completion_tokens':3}}",
        "{'text':'A','stop':'length','tokens':{'input':0,'output':3},'calls':[{'id':'a','name':'f',"
        "'args':'{oops'},{'id':'b','name':'g','args':{'input':'{}'}}]}");
    /* clang-format on */
}

static void the_other_streams_are_joined(void **state G_GNUC_UNUSED)
{
    /* clang-format off */
    assert_turn(API_RESPONSES,
        DATA("{'type':'response.output_item.done','item':{'type':'reasoning'}}")
        DATA("{'type':'response.output_item.done','item':{'type':'web_search_call','action':{'q':1}}}")
        DATA("{'type':'response.output_item.done','item':{'type':'local_shell_call','call_id':'a',"
             "'action':{'command':['ls']}}}")
        DATA("{'type':'response.output_item.done','item':{'type':'custom_tool_call','call_id':'b',"
             "'name':'g','namespace':'n','input':'x'}}")
        DATA("{'type':'response.completed','response':{'status':'completed','error':null,"
             "'output':[],'usage':{'input_tokens':9,'output_tokens':2}}}"),
        "{'text':'','stop':'tool_calls','tokens':{'input':9,'output':2},'provider_calls':[{'name':"
        "'web_search','args':{'q':1}}],'calls':[{'id':'a','name':'local_shell','args':{'command':"
        "['ls']}},{'id':'b','name':'g','namespace':'n','args':{'input':'x'}}]}");
    assert_turn(API_ANTHROPIC,
        DATA("{'type':'message_start','message':{'content':[],'usage':{'input_tokens':1,"
             "'cache_read_input_tokens':20,'cache_creation_input_tokens':300,'output_tokens':1}}}")
        DATA("{'type':'content_block_start','index':0,'content_block':{'type':'text','text':''}}")
        DATA("{'type':'content_block_delta','index':0,'delta':{'text':'A'}}")
        DATA("{'type':'content_block_start','index':1,'content_block':{'type':'tool_use','id':'a',"
             "'name':'f','input':{}}}")
        DATA("{'type':'content_block_delta','index':1,'delta':{'partial_json':'{`n`'}}")
        DATA("{'type':'content_block_delta','index':1,'delta':{'partial_json':':1}'}}")
        DATA("{'type':'message_delta','delta':{'stop_reason':'tool_use'},'usage':"
             "{'input_tokens':2,'cache_read_input_tokens':null,'output_tokens':7}}"),
        "{'text':'A','stop':'tool_calls','tokens':{'input':322,'output':7},'calls':[{'id':'a',"
        "'name':'f','args':{'n':1}}]}");
    assert_turn(API_GEMINI,
        " [{'candidates':[{'content':{'parts':[{'text':'T','thought':true},{'text':'A'}]}}]},"
        "{'candidates':[{'content':{'parts':[{'text':'B'}]},'finishReason':'MAX_TOKENS'}],"
        "'usageMetadata':{'promptTokenCount':9,'candidatesTokenCount':2,'thoughtsTokenCount':5}}]",
        "{'text':'AB','stop':'length','calls':[],'tokens':{'input':9,'output':7}}");
    /* clang-format on */
    assert_turn(API_GEMINI, "{'promptFeedback':{'blockReason':'SAFETY'}}",
                "{'text':'','stop':'safety','calls':[]}");
}

static void a_broken_reply_is_the_providers_failure(void **state G_GNUC_UNUSED)
{
    static const struct {
        enum model_api api;
        const char *body, *says;
    } cases[] = {
        {API_CHAT, "", "cut short"},
        {API_CHAT, "<html>", "cut short"},
        {API_CHAT, DATA("{'choices':[{'delta':{'content':'A'}}]}"), "cut short"},
        {API_CHAT, "{'choices':[", "not JSON"},
        {API_CHAT, "error: {'message':'no slot'}\n\n" DATA("[DONE]"), "no slot"},
        {API_RESPONSES, DATA("{'type':'response.created','response':{'output':[]}}"), "cut short"},
        {API_RESPONSES, DATA("{'type':'response.failed','response':{'error':{'message':'M'}}}"),
         ": M"},
        {API_ANTHROPIC, DATA("{'type':'error','error':{'message':'Overloaded'}}"), "Overloaded"},
        {API_GEMINI, DATA("{'candidates':[{'content':{'parts':[{'text':'A'}]}}]}"), "cut short"},
    };
    for (size_t at = 0; at < G_N_ELEMENTS(cases); at++) {
        g_autoptr(GError) error = NULL;
        assert_null(turn_of(cases[at].api, cases[at].body, &error));
        assert_int_equal(error->code, ERROR_SYSTEM);
        assert_non_null(strstr(error->message, cases[at].says));
    }
}

static void assert_partial(enum model_api api, const char *body, const char *text,
                           const char *calls)
{
    g_autofree char *json = quoted(body);
    g_autoptr(json_t) turn = model_read_partial_reply(api, span_of_text(json));
    assert_string_equal(json_get_string(turn, "text"), text);
    assert_string_equal(json_get_string(turn, "stop"), "cut_off");
    assert_json(json_object_get(turn, "calls"), calls);
}

#define ITEM(stage, index, item) \
    DATA("{'type':'response.output_item." stage "','output_index':" index ",'item':" item "}")
#define PIECE(stem, index, text) \
    DATA("{'type':'response." stem ".delta','output_index':" index ",'delta':'" text "'}")
#define WHOLE_CALL "{'id':'a','name':'f','args':{'n':1}}"
#define CUT_CALL "{'id':'b','name':'g','args':'{`n'}"

static void a_stream_that_is_cut_off_gives_what_it_holds(void **state G_GNUC_UNUSED)
{
    /* clang-format off */
    assert_partial(API_CHAT,
        DATA("{'choices':[{'delta':{'content':'A'}}]}")
        CALL_DELTA("{'index':0,'id':'a','function':{'name':'f','arguments':'{`n`:1}'}}")
        CALL_DELTA("{'index':1,'id':'b','function':{'name':'g','arguments':'{`n'}}")
        "data: {'choi", "A", "[" WHOLE_CALL "," CUT_CALL "]");
    assert_partial(API_RESPONSES,
        PIECE("output_text", "0", "A")
        ITEM("done", "0", "{'type':'message','content':'A'}")
        ITEM("added", "1", "{'type':'function_call','call_id':'a','name':'f','arguments':''}")
        PIECE("function_call_arguments", "1", "{`n`:1}")
        ITEM("done", "1", "{'type':'function_call','call_id':'a','name':'f','arguments':'{`n`:1}'}")
        ITEM("added", "2", "{'type':'function_call','call_id':'b','name':'g','arguments':''}")
        PIECE("function_call_arguments", "2", "{`n"), "A", "[" WHOLE_CALL "," CUT_CALL "]");
    assert_partial(API_ANTHROPIC,
        DATA("{'type':'content_block_start','index':0,'content_block':{'type':'tool_use','id':'b',"
             "'name':'g','input':{}}}")
        DATA("{'type':'content_block_delta','index':0,'delta':{'partial_json':'{`n'}}")
        DATA("{'type':'error','error':{}}"), "", "[" CUT_CALL "]");
    assert_partial(API_GEMINI,
        "[{'candidates':[{'content':{'parts':[{'text':'A'}]}}]},\r\n"
        "{'candidates':[{'content':{'parts':[{'functionCall':" WHOLE_CALL "}]}}]},{'cand",
        "A", "[" WHOLE_CALL "]");
    /* clang-format on */
    for (enum model_api api = API_CHAT; api <= API_GEMINI; api++)
        assert_partial(api, "", "", "[]");
}

static void only_stated_usage_counts_outside_inference(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *body;
        int64_t tokens;
    } cases[] = {
        {"{'usage':{'prompt_tokens':7,'total_tokens':8}}", 8},
        {"{'usage':{'prompt_tokens':7}}", 7},
        {"{'usageMetadata':{'promptTokenCount':6}}", 6},
        {"{'usage':{'total_tokens':-1}}", 0},
        {"{'input_tokens':9}", 0},
        {"<html>", 0},
    };
    for (size_t at = 0; at < G_N_ELEMENTS(cases); at++) {
        g_autofree char *body = quoted(cases[at].body);
        assert_int_equal(model_harmless_tokens(span_of_text(body)), cases[at].tokens);
    }
}

/* The request that follows `reply`, a call of f, and its result. */
static void assert_next_request(enum model_api api, const char *reply, const char *target,
                                const char *key_header, const char *expected)
{
    json_t *turn = turn_of(api, reply, NULL);
    json_object_set_new(turn, "role", json_string("assistant"));
    json_t *id = json_object_get(json_array_get(json_object_get(turn, "calls"), 0), "id");
    g_autoptr(json_t) conversation =
        json_pack("{sssss[{ssss}o{sssOss}]s[{sss{}}]}", "model", "m", "system", "S", "messages",
                  "role", "user", "text", "U", turn, "role", "tool", "id", id, "text", "R", "tools",
                  "name", "f", "schema");
    struct web_request origin = {.host = "llm.example", .target = api == API_GEMINI ? "" : "/v1"};
    struct web_request *request = model_write_request(api, &origin, conversation, "KEY");
    g_autoptr(json_t) body = json_parse(request->body.bytes, request->body.length, NULL);
    assert_json(body, expected);
    assert_string_equal(request->target, target);
    assert_true(g_str_has_suffix(headers_find(request->headers, key_header), "KEY"));
    web_request_free(request);
}

static void a_written_request_returns_what_the_model_signed(void **state G_GNUC_UNUSED)
{
    assert_next_request(
        API_CHAT, "{'choices':[{'message':{'tool_calls':[{'id':'c','function':{'name':'f'}}]}}]}",
        "/v1/chat/completions", "Authorization",
        "{'model':'m','messages':[{'role':'system','content':'S'},{'role':'user','content':'U'},"
        "{'role':'assistant','content':'','tool_calls':[{'id':'c','type':'function','function':"
        "{'name':'f','arguments':'{}'}}]},{'role':'tool','content':'R','tool_call_id':'c'}],"
        "'tools':[{'type':'function','function':{'name':'f','parameters':{}}}]}");
    assert_next_request(
        API_ANTHROPIC,
        "{'content':[{'type':'thinking','signature':'X'},{'type':'tool_use','id':'c','name':'f'}]}",
        "/v1/messages", "x-api-key",
        "{'model':'m','max_tokens':8192,'system':'S','messages':[{'role':'user','content':[{'type':"
        "'text','text':'U'}]},{'role':'assistant','content':[{'type':'thinking','signature':'X'},"
        "{'type':'tool_use','id':'c','name':'f'}]},{'role':'user','content':[{'type':'tool_result',"
        "'tool_use_id':'c','content':'R'}]}],'tools':[{'name':'f','input_schema':{}}]}");
    assert_next_request(
        API_GEMINI,
        "{'candidates':[{'content':{'parts':[{'functionCall':{'name':'f'},'thoughtSignature':'X'}]}"
        ","
        "'finishReason':'STOP'}]}",
        "/v1beta/models/m:generateContent", "x-goog-api-key",
        "{'contents':[{'role':'user','parts':[{'text':'U'}]},{'role':'model','parts':"
        "[{'functionCall':{'name':'f'},'thoughtSignature':'X'}]},{'role':'user','parts':"
        "[{'functionResponse':{'name':'f','response':{'output':'R'}}}]}],'systemInstruction':"
        "{'parts':[{'text':'S'}]},'tools':[{'functionDeclarations':[{'name':'f',"
        "'parametersJsonSchema':{}}]}]}");
}

static void troubles_are_told_apart(void **state G_GNUC_UNUSED)
{
    static const struct {
        int status;
        enum trouble_kind kind;
        const char *body;
        int64_t wait_ms;
    } cases[] = {
        {400, TROUBLE_NONE, "{'error':{'code':'context_length_exceeded'}}", 0},
        {400, TROUBLE_NONE, "{'error':{'message':'Bad schema for getRatePerDay'}}", 0},
        {400, TROUBLE_NONE, "{'error':{'message':'Bad tool log_authentication_error'}}", 0},
        {404, TROUBLE_MODEL, "{'error':{'code':'model_not_found'}}", 0},
        {404, TROUBLE_MODEL, "{'error':{'type':'not_found_error','message':'model: x'}}", 0},
        {404, TROUBLE_MODEL, "{'error':{'message':'models/x is not found for API version'}}", 0},
        {404, TROUBLE_MODEL, "{'object':'error','message':'The model x does not exist.'}", 0},
        {404, TROUBLE_NONE, "{'error':{'message':'Previous response with id r not found.'}}", 0},
        {200, TROUBLE_QUOTA, "{'type':'error','error':{'code':'insufficient_quota'}}", 0},
        {501, TROUBLE_NONE, "", 0},
        {502, TROUBLE_PASSING, "<html>", 0},
        {200, TROUBLE_PASSING, "{'type':'error','error':{'type':'overloaded_error'}}", 0},
        {429, TROUBLE_PASSING,
         "[{'error':{'message':'You exceeded your current quota','details':[{'violations':"
         "[{'quotaId':'GenerateRequestsPerMinute'}]},{'retryDelay':'1.5s'}]}}]",
         1500},
        {429, TROUBLE_QUOTA, "{'error':{'details':[{'quotaId':'GenerateRequestsPerDay'}]}}", 0},
        {400, TROUBLE_QUOTA, "{'error':{'message':'Your credit balance is too low'}}", 0},
        {400, TROUBLE_KEY, "{'error':{'details':[{'reason':'API_KEY_INVALID'}]}}", 0},
    };
    for (size_t at = 0; at < G_N_ELEMENTS(cases); at++) {
        g_autofree char *body = quoted(cases[at].body);
        struct trouble trouble = model_trouble_of(cases[at].status, NULL, span_of_text(body));
        assert_int_equal(trouble.kind, cases[at].kind);
        assert_int_equal(trouble.wait_ms, cases[at].wait_ms);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_inference_and_harmless_endpoints_are_open),
        cmocka_unit_test(all_four_apis_read_as_the_same_conversation),
        cmocka_unit_test(settings_are_kept_but_not_labels),
        cmocka_unit_test(whatever_the_provider_would_run_is_found),
        cmocka_unit_test(a_request_is_read_whole_or_not_at_all),
        cmocka_unit_test(an_image_stands_as_a_note),
        cmocka_unit_test(chat_streams_are_joined_however_sloppy),
        cmocka_unit_test(the_other_streams_are_joined),
        cmocka_unit_test(a_broken_reply_is_the_providers_failure),
        cmocka_unit_test(a_stream_that_is_cut_off_gives_what_it_holds),
        cmocka_unit_test(only_stated_usage_counts_outside_inference),
        cmocka_unit_test(a_written_request_returns_what_the_model_signed),
        cmocka_unit_test(troubles_are_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
