"""From scores that have been read to the result. `rescore` uses it too."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from types import MappingProxyType

from nofluke.comparison import leaderboard
from nofluke.comparison.eval_inputs.evals import Evals
from nofluke.comparison.evals import view
from nofluke.comparison.evals.cautions import cautions
from nofluke.comparison.evals.coverage import about_omissions, at_worst, shared_items
from nofluke.comparison.evals.power import find_needed
from nofluke.comparison.evals.question import EvalQuestion, score_range
from nofluke.comparison.evals.result import EvalComparison
from nofluke.comparison.evals.scoring import item_means, score_items
from nofluke.comparison.evals.standings import find_flips, ranked_models
from nofluke.comparison.gating.gate import Gate, judge_gate
from nofluke.comparison.gating.segments import Contrast, Segment, about_untested, judge_segments
from nofluke.comparison.gating.view import gate_sentences, segment_sentence
from nofluke.comparison.shortlist import MOST_SHOWN
from nofluke.errors import InputError
from nofluke.inference.scores import best_first
from nofluke.inference.verdicts import Pair, judge
from nofluke.stats.arrays import Ints


def conclude(given: Evals, question: EvalQuestion) -> EvalComparison:
    question = question.settled_for(given)
    rules, display = question.rules, question.display(given)
    evals, left_out = shared_items(given, question.pass_at or 1)
    if evals.groups is not None and not evals.groups.any():
        raise InputError("All items are in one group. Leave groups out, or give at least two.")
    scored = score_items(evals, question, score_range(evals))
    names = best_first({name: scored.scores[name].mean for name in sorted(scored.scores)})
    evidence = {(a, b): scored.evidence(a, b) for a, b in combinations(names, 2)}
    models = ranked_models(names, scored, evidence, rules)
    family = rules.family(names)
    pairs = judge({pair: evidence.get(pair) or scored.evidence(*pair) for pair in family}, rules)

    # Every pair in every task would be too many to read, so a long list meets only its leader.
    in_segments = family if len(names) <= MOST_SHOWN else family[: len(names) - 1]
    segments, gate = _segments(evals, question, in_segments), None
    if rules.champion is not None:
        unscored = _failing_at_worst(given, question, rules.champion)
        gate = judge_gate(rules.champion, pairs, segments, rules.margin, unscored=unscored)
        answer = gate_sentences(gate, pairs, segments, rules, display, names[0])
    elif pairs:
        answer = leaderboard.answer(models, pairs, display, rules)
        answer += segment_sentence(segments, names[0])
    else:
        answer = view.lone_answer(models[0], display, rules)
    unsettled = _unsettled(pairs, gate, names[0])
    means = {name: item_means(evals.scores[name], question) for name in names}
    metric = given.metric if question.pass_at is None else display.name
    return EvalComparison(
        answer=answer,
        rows=len(evals),
        n_groups=None if evals.groups is None else int(evals.groups.max()) + 1,
        repeats=MappingProxyType({name: evals.scores[name].shape[1] for name in names}),
        scoring=f"neg_{metric}" if display.negated else metric,
        average=question.average,
        test=scored.test.name,
        models=models,
        pairs=pairs,
        segments=segments,
        gate=gate,
        best=names[0],
        contenders=leaderboard.contenders(names, names[0], pairs, rules.champion),
        flips=find_flips(evals.items, means, rules.champion or names[0]),
        needed=find_needed(scored, unsettled, rules, len(pairs)) if unsettled else None,
        left_out=left_out,
        alpha=rules.alpha,
        margin=rules.margin,
        correction=rules.correction,
        method=scored.test.title,
        reading=" ".join([*evals.reading, f"The metric is {display.description}."]),
        warnings=(
            *evals.notes,
            *about_omissions(left_out),
            *cautions(evals, question, scored),
            *about_untested(segments, display.name),
        ),
        _evals=given,
        _question=question,
        _conclude=conclude,
        _view=view.blocks,
    )


def _failing_at_worst(given: Evals, question: EvalQuestion, champion: str) -> set[str]:
    """The challengers that would not pass if every score that they lack were the worst."""
    if (filled := at_worst(given, question)) is None:
        return set()
    evals, rules = shared_items(filled, question.pass_at or 1)[0], question.rules
    scored, family = score_items(evals, question, score_range(evals)), rules.family(evals.scores)
    pairs = judge({pair: scored.evidence(*pair) for pair in family}, rules)
    gate = judge_gate(champion, pairs, _segments(evals, question, family), rules.margin)
    changed = {name for name, own in filled.scores.items() if own is not given.scores[name]}
    return changed & {one.name for one in gate.challengers if one.status != "pass"}


def _segments(
    evals: Evals, question: EvalQuestion, family: Sequence[tuple[str, str]]
) -> tuple[Segment, ...]:
    span = score_range(evals)

    def contrasts_on(rows: Ints) -> Mapping[tuple[str, str], Contrast]:
        scored = score_items(evals.take(rows), question, span)
        testable = len(scored.design.unit_shares) > 1 or scored.design.fixed
        return {
            (a, b): Contrast(
                scored.scores[a].mean - scored.scores[b].mean,
                scored.evidence(a, b) if testable else None,
            )
            for a, b in family
        }

    return judge_segments(evals.segments if family else None, contrasts_on, question.rules)


def _unsettled(pairs: Sequence[Pair], gate: Gate | None, best: str) -> Pair | None:
    """The pair that keeps the answer open."""
    if gate is None:
        return next((p for p in pairs if p.a == best and p.verdict == "inconclusive"), None)
    undecided = {one.name for one in gate.challengers if one.reason == "inconclusive"}
    return next((p for p in pairs if p.a in undecided and gate.status == "undecided"), None)
