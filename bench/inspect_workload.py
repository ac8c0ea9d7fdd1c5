"""workload.yaml in Inspect AI. Usage: inspect_workload.py (run | verify) TRIALS LOG_FOLDER"""

import json
import sys

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.log import list_eval_logs, read_eval_log_samples
from inspect_ai.model import ChatMessage, ChatMessageAssistant, ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import CORRECT, INCORRECT, Score, Scorer, Target, accuracy, scorer
from inspect_ai.solver import TaskState, generate, use_tools
from inspect_ai.tool import Tool, ToolCall, tool
from inspect_ai.util import store

CALLS = 10


@tool
def add() -> Tool:
    async def execute(amount: int) -> str:
        """Add to the counter.

        Args:
            amount: How much to add.
        """
        total = store().get("total", 0) + amount
        store().set("total", total)
        return json.dumps({"total": total})

    return execute


@scorer(metrics=[accuracy()])
def counted() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        return Score(value=CORRECT if state.store.get("total") == CALLS else INCORRECT)

    return score


def scripted(messages: list[ChatMessage], *_: object) -> ModelOutput:
    """Asks for all the calls in one turn, which Inspect runs faster than a turn for each."""
    first_turn = len(messages) == 1
    calls = [ToolCall(str(i), "add", {"amount": 1}) for i in range(CALLS)] if first_turn else None
    output = ModelOutput.from_message(ChatMessageAssistant(content="Done.", tool_calls=calls))
    # Given no usage, the mock model would spend time counting tokens.
    output.usage = ModelUsage()
    return output


def run(trials: int, folder: str) -> None:
    task = Task(
        dataset=[Sample("Add 1 to the counter, ten times.") for _ in range(trials)],
        solver=[use_tools(add()), generate()],
        scorer=counted(),
    )
    eval(
        task,
        model=get_model("mockllm/model", custom_outputs=scripted),
        log_dir=folder,
        display="none",
        score_display=False,
        ctl_server=False,
        log_realtime=False,
        log_model_api=False,
        log_buffer=trials,
        # With nothing to wait for, running samples at once only adds overhead.
        max_connections=1,
    )


def verify(trials: int, folder: str) -> None:
    """Reads the results back from disk."""
    (log,) = list_eval_logs(folder)
    passed = sum(
        (sample.scores or {})["counted"].value == CORRECT
        and sum(message.role == "tool" for message in sample.messages) == CALLS
        for sample in read_eval_log_samples(log)
    )
    if passed != trials:
        raise SystemExit(f"Inspect passed {passed} trials of {trials}")


if __name__ == "__main__":
    {"run": run, "verify": verify}[sys.argv[1]](int(sys.argv[2]), sys.argv[3])
