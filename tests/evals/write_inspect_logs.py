"""Have Inspect write logs of its mock model, in both formats, into the folder that is named."""

import json
import math
import sys
from pathlib import Path

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import Score, accuracy, match, mean, scorer
from inspect_ai.solver import generate


@scorer(metrics=[accuracy()])
def letters(unscored):
    async def score(state, target):
        n = int(target.text)
        return Score(value=math.nan if n == unscored else "CPINCP"[n])

    return score


@scorer(metrics={"*": [mean()]})
def rubric():
    async def score(state, target):
        return Score(value={"style": int(target.text) / 5, "safe": state.epoch == 1})

    return score


def run(folder, form, right, broken=None, unscored=None, **options):
    def answer(messages, *_):
        if (n := int(messages[-1].text)) == broken:
            raise RuntimeError("the model is down")
        output = ModelOutput.from_content("mockllm/model", str(n) if n < right else "no idea")
        # Without a usage, Inspect would fetch a tokenizer to count the tokens.
        output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
        return output

    kinds = ["even", "odd"] * 3
    about = [{"kind": kinds[n], "passage": ["long " * 300, n // 2]} for n in range(6)]
    items = [Sample(str(n), target=str(n), id=f"q{n}", metadata=about[n]) for n in range(6)]
    task = inspect_ai.Task(items, solver=generate(), scorer=[match(), letters(unscored), rubric()])
    model = get_model("mockllm/model", custom_outputs=answer, memoize=False)
    options |= {"epochs": 2, "fail_on_error": False, "display": "none", "log_realtime": False}
    return inspect_ai.eval(
        task, model, log_dir=str(folder), log_format=form, ctl_server=False, **options
    )[0]


if __name__ == "__main__":
    root = Path(sys.argv[1])
    for form in ("eval", "json"):
        log = run(root / form / "strong", form, right=4)
        run(root / form / "weak", form, right=2, broken=5, unscored=0)
        run(root / f"{form}-scored-on-error", form, right=6, broken=5, score_on_error=True)
    wanted = {
        one.name if one.name == one.scorer else f"{one.scorer}.{one.name}": metric.value
        for one in log.results.scores
        for metric in list(one.metrics.values())[:1]
    }
    (root / "wanted.json").write_text(json.dumps(wanted))
