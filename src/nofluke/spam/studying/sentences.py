"""A study's conclusions in sentences."""

from collections.abc import Sequence

import numpy as np

from nofluke.comparison.ablation.result import Ablation
from nofluke.diagnosis.curves.result import LearningCurve
from nofluke.report.cells import count, joined, with_interval
from nofluke.spam.runtime.features import Features
from nofluke.spam.studying.corpus import Corpus
from nofluke.spam.studying.trials import LATER, NEW_SENDERS, RANDOM, Trial, arrivals, disagreements
from nofluke.spam.studying.variants import FilterVariant
from nofluke.spam.training.sentences import goal_phrase, missed_goal

TESTED = {
    RANDOM: "mail held out at random",
    LATER: "later mail",
    NEW_SENDERS: "mail from new senders",
}
_MORE_MAIL = {
    "helps": "More mail would help.",
    "does_not_help": "More mail of this kind would add little.",
    "unclear": "Whether more mail would help is unclear.",
}
_MEASURES = {"roc_auc": "cost", "false_positive_rate": "good mail lost", "recall": "spam caught"}


def answer(main: Trial, settings_advice: str, curve: LearningCurve, max_fpr: float | None) -> str:
    lost = main.false_positive_rate
    return (
        f"On {TESTED[main.split]} the filter catches {main.recall.value:.1%} of spam and loses "
        f"{round(lost.value * main.ham):,} of {count(main.ham, 'good message')} "
        f"({lost.value:.2%}, perhaps up to {lost.ci[1]:.2%}).{missed_goal(lost.value, max_fpr)} "
        f"{settings_advice} {_MORE_MAIL[curve.more_data]}"
    )


def more_mail(curve: LearningCurve) -> str:
    gain = with_interval(curve.gain.value, curve.gain.ci, signed=True)
    return (
        f"{_MORE_MAIL[curve.more_data]} With twice the mail, F1 should change by {gain}, where "
        f"{curve.margin:g} would count as help."
    )


def advice(ablation: Ablation, variants: Sequence[FilterVariant]) -> str:
    for best in variants:
        if best.name == ablation.recommended:
            return f"One change is shown to help most: {best.name}, so train {best.how_to_train}."
    return "Keep these settings: no change is shown to help."


def needed_groups(ablation: Ablation, variants: Sequence[FilterVariant]) -> str:
    dropped = {variant.name: variant.dropped_group for variant in variants}
    worse = [dropped[pair.a] for pair in ablation.pairs if pair.verdict == "worse"]
    needed = [group for group in worse if group]
    return f" The filter is worse without {joined(needed)}." if needed else ""


def split_warnings(corpus: Corpus, trials: list[Trial]) -> list[str]:
    by_split, found = {trial.split: trial for trial in trials}, []
    for split, measures in disagreements(trials).items():
        gaps = [
            f"{_MEASURES[name]} {_shown(by_split[split], name)} against {_shown(trials[0], name)}"
            for name in measures
        ]
        found.append(
            f"The test on {TESTED[split]} disagrees with the random one by more than chance: "
            f"{'; '.join(gaps)}. Plan on the worse figure, and keep teaching the filter."
        )
    if LATER not in by_split:
        return [*found, "Too few messages have a date to test on later mail, which may fare worse."]
    arrived = arrivals(corpus)
    for name, kind, other in (("spam", corpus.spam, "ham"), ("ham", ~corpus.spam, "spam")):
        low, high = np.nanquantile(arrived[~kind], [0.01, 0.99])
        if (apart := np.mean((arrived[kind] < low) | (arrived[kind] > high))) > 0.25:
            found.append(
                f"{apart:.0%} of the {name} is from a period with almost no {other}. Dates are no "
                "feature, but topics and programs change with time, which flatters every test."
            )
    return found


def _shown(trial: Trial, measure: str) -> str:
    value = getattr(trial, measure).value
    return f"{1 - value:.3%}" if measure == "roc_auc" else f"{value:.2%}"


def facts(
    corpus: Corpus, features: Features, vocabulary: int, max_fpr: float | None
) -> tuple[tuple[str, str], ...]:
    found, arrived = [], arrivals(corpus)
    for name, kind in (("Ham", ~corpus.spam), ("Spam", corpus.spam)):
        text = count(int(kind.sum()), "message")
        if not np.isnan(arrived[kind]).all():
            first, last = map(_day, np.nanquantile(arrived[kind], [0.05, 0.95]))
            text += f", nine in ten from {first} to {last}"
        found.append((name, text))
    return (
        *found,
        ("Duplicates left out", f"{corpus.mail.duplicates:,}"),
        ("Feature groups", ", ".join(features.groups)),
        ("Vocabulary", f"{vocabulary:,} {'stems' if features.stem else 'words'}"),
        ("Threshold", f"{goal_phrase(max_fpr)}, from out-of-fold scores of the training mail"),
    )


def _day(seconds: float) -> str:
    return str(np.datetime64(int(min(seconds, 2.5e11)), "s").astype("M8[D]"))
