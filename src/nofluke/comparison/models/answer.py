"""A comparison's answer and recommendation, in plain words."""

import math
from collections.abc import Mapping, Sequence

from nofluke.comparison.models.recommendation import PREFERENCES, Recommendation
from nofluke.comparison.models.standings import Standing
from nofluke.core.estimate import ModelScore
from nofluke.inference.verdicts import Pair, Rules, find_pair
from nofluke.inference.view import gap_phrase
from nofluke.report import cells


def answer(
    models: Sequence[Standing],
    baseline: ModelScore,
    pairs: Sequence[Pair],
    pick: Recommendation,
    rules: Rules,
    scoring: str,
) -> str:
    by_name = {model.name: model for model in models}
    if pick.leader is None:
        return "No model is within the limits. Raise a limit, or add a lighter model."
    leader = by_name[pick.leader]
    score = cells.number(leader.score).text
    allowed = [model for model in models if model.name not in pick.ruled_out]
    scope = " within the limits" * bool(pick.ruled_out)
    if all(model.beats_baseline is False for model in allowed):
        return (
            f"No model{scope} is shown to beat the baseline of predicting the {baseline.name} "
            f"({scoring} {cells.number(baseline.score).text}); the highest is {leader.name} at "
            f"{score}. Get better features or more rows before choosing among them."
        )
    if len(allowed) == 1:
        only = f"model{scope}" if scope else "model that finished"
        return f"{leader.name} is the only {only}. Its {scoring} is {score}."
    if len(pick.contenders) == 1:
        second = max((m for m in allowed if m is not leader), key=lambda model: model.score)
        gap = gap_phrase(find_pair(pairs, leader.name, second.name), rules.alpha)
        beaten = second.name if len(allowed) == 2 else f"every other model{scope}"
        rival = "" if len(allowed) == 2 else f" {second.name}"
        return (
            f"Use {leader.name}: it is better than {beaten}. "
            f"Its {scoring} of {score} leads{rival} by {gap}."
        )
    standing = f"{leader.name} has the highest {scoring}{scope} ({score}), but "
    return f"{standing}{_rivals(pairs, pick, rules)}. {_choice(by_name, pick)}"


def _rivals(pairs: Sequence[Pair], pick: Recommendation, rules: Rules) -> str:
    rivals = [name for name in pick.contenders if name != pick.leader]
    found = {name: find_pair(pairs, str(pick.leader), name) for name in rivals}
    clauses = []
    if twins := [name for name in rivals if found[name].ci == (0, 0)]:
        clauses.append(f"is specified exactly like {cells.joined(twins)}")
    verdicts = {name: found[name].verdict for name in rivals if name not in twins}
    if same := [name for name in verdicts if verdicts[name] == "equivalent"]:
        clauses.append(f"is equivalent within {rules.margin:g} to {cells.joined(same)}")
    if unclear := [name for name in verdicts if verdicts[name] != "equivalent"]:
        clauses.append(f"its lead over {cells.joined(unclear)} could be luck")
    return ", and ".join(clauses)


def _choice(models: Mapping[str, Standing], pick: Recommendation) -> str:
    doubtful = any(models[name].beats_baseline is False for name in pick.contenders)
    among = "these that beat the baseline" if doubtful else "these"
    reason = f"the {PREFERENCES[pick.preference][1]} of {among}"
    if pick.near_tie:
        reason = f"nearly {reason}"
    text = f"Use {pick.choice}, {'which is also ' * (pick.choice == pick.leader)}{reason}"
    if not 0 < pick.worst_case_loss < math.inf:
        return f"{text}."
    return f"{text}; at worst it scores {cells.number(pick.worst_case_loss).text} less."
