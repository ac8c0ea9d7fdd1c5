#include "executor/scripted_model.h"

#include "executor/scripted_model_services.h"
#include "executor/scripted_model_steps.h"

#include <string.h>

struct scripted_model {
    struct executor executor;
    GPtrArray *steps; /* the calls and answers: a model cannot write a file */
};

static const char *infer(const struct scripted_model *model, const struct job *job,
                         GPtrArray *pieces)
{
    struct scripted_turn turn = scripted_turn_for(model->steps, job->args);
    g_autofree char *id = turn.id;
    g_autofree char *said = turn.tool ? json_text(turn.args) : turn.text;
    struct model_answer answer = {.request = job->request,
                                  .conversation = job->args,
                                  .id = id,
                                  .text = turn.text,
                                  .tool = turn.tool,
                                  .args = turn.args,
                                  .input_tokens = model_tokens_in(job->request->body.length),
                                  .output_tokens = model_tokens_in(strlen(said))};
    return model_write_reply(job->api, &answer, pieces);
}

/* Returns the status. */
static int serve(const struct job *job, GPtrArray *pieces)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) body = scripted_service_reply(job->request, job->provider->base.path, &error);
    if (error)
        body = model_error_body(job->api, 400, error->message);
    g_ptr_array_add(pieces, json_text(body));
    return error ? 400 : 200;
}

static void start(struct executor *executor, struct job *job)
{
    g_autoptr(GPtrArray) pieces = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) headers = headers_new();
    const char *type = "application/json";
    int status = 200;
    if (job->endpoint == ENDPOINT_INFERENCE)
        type = infer((struct scripted_model *)executor, job, pieces);
    else
        status = serve(job, pieces);
    headers_add(headers, "Content-Type", type);
    job->events->head(job, status, headers);
    FOR_EACH (const char *, piece, pieces)
        job->events->chunk(job, span_of_text(piece));
    job->events->finish(job, &(struct job_end){.outcome = OUTCOME_OK});
}

/* Every job has finished by the time that start() returns. */
static void cancel(struct executor *executor G_GNUC_UNUSED, struct job *job G_GNUC_UNUSED)
{
    g_assert_not_reached();
}

static void free_executor(struct executor *executor)
{
    struct scripted_model *model = (struct scripted_model *)executor;
    g_ptr_array_unref(model->steps);
    g_free(model);
}

struct executor *scripted_model_executor_new(const GPtrArray *steps)
{
    struct scripted_model *model = g_new(struct scripted_model, 1);
    *model = (struct scripted_model){{"scripted", start, cancel, free_executor, NULL, NULL},
                                     g_ptr_array_new()};
    FOR_EACH (struct step *, step, steps)
        if (step->kind != STEP_WRITE)
            g_ptr_array_add(model->steps, step);
    return &model->executor;
}
