"""A comparison's answer and recommendation, in plain words."""

import math
from collections.abc import Mapping, Sequence

from nofluke.comparison.models.recommendation import PREFERENCES, Recommendation
from nofluke.comparison.models.summary import ModelSummary
from nofluke.experiment.evaluation import Evaluation
from nofluke.inference.verdicts import Pair, find_pair
from nofluke.inference.view import gap_phrase
from nofluke.report import cells


def answer(
    evaluation: Evaluation,
    models: Sequence[ModelSummary],
    pairs: Sequence[Pair],
    recommendation: Recommendation,
) -> str:
    baseline, rules, scoring = (
        evaluation.baseline_estimate(),
        evaluation.rules,
        evaluation.metric.name,
    )
    by_name = {model.name: model for model in models}
    if recommendation.leader is None:
        return "No model is within the limits. Raise a limit, or add a lighter model."
    leader = by_name[recommendation.leader]
    score = cells.number(leader.score).text
    allowed = [model for model in models if model.name not in recommendation.ruled_out]
    scope = " within the limits" if recommendation.ruled_out else ""
    if all(model.beats_baseline is False for model in allowed):
        return (
            f"No model{scope} is shown to beat the baseline of predicting the {baseline.name} "
            f"({scoring} {cells.number(baseline.score).text}); the highest is {leader.name} at "
            f"{score}. Get better features or more rows before choosing among them."
        )
    if len(allowed) == 1:
        only = f"model{scope}" if scope else "model that finished"
        return f"{leader.name} is the only {only}. Its {scoring} is {score}."
    if len(recommendation.contenders) == 1:
        second = max((m for m in allowed if m is not leader), key=lambda model: model.score)
        gap = gap_phrase(find_pair(pairs, leader.name, second.name), rules.alpha)
        beaten = second.name if len(allowed) == 2 else f"every other model{scope}"
        rival = "" if len(allowed) == 2 else f" {second.name}"
        return (
            f"Use {leader.name}: it is better than {beaten}. "
            f"Its {scoring} of {score} leads{rival} by {gap}."
        )
    rivals, choice = _rivals(evaluation, pairs, recommendation), _choice(by_name, recommendation)
    return f"{leader.name} has the highest {scoring}{scope} ({score}), but {rivals}. {choice}"


def _rivals(evaluation: Evaluation, pairs: Sequence[Pair], recommendation: Recommendation) -> str:
    rivals = [name for name in recommendation.contenders if name != recommendation.leader]
    found = {name: find_pair(pairs, str(recommendation.leader), name) for name in rivals}
    clauses = []
    if twins := [name for name in rivals if evaluation.are_twins(name, str(recommendation.leader))]:
        clauses.append(f"is specified exactly like {cells.joined(twins)}")
    verdicts = {name: found[name].verdict for name in rivals if name not in twins}
    if same := [name for name in verdicts if verdicts[name] == "equivalent"]:
        clauses.append(f"is equivalent within {evaluation.rules.margin:g} to {cells.joined(same)}")
    if unclear := [name for name in verdicts if verdicts[name] != "equivalent"]:
        clauses.append(f"its lead over {cells.joined(unclear)} could be luck")
    return ", and ".join(clauses)


def _choice(models: Mapping[str, ModelSummary], recommendation: Recommendation) -> str:
    doubtful = any(models[name].beats_baseline is False for name in recommendation.contenders)
    among = "these that beat the baseline" if doubtful else "these"
    reason = f"the {PREFERENCES[recommendation.preference].superlative} of {among}"
    if recommendation.near_tie:
        reason = f"nearly {reason}"
    if recommendation.choice == recommendation.leader:
        reason = f"which is also {reason}"
    text = f"Use {recommendation.choice}, {reason}"
    if not 0 < recommendation.worst_case_loss < math.inf:
        return f"{text}."
    return f"{text}; at worst it scores {cells.number(recommendation.worst_case_loss).text} less."
