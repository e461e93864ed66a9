"""Which words and cues decided a message."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType

from nofluke.report import cells
from nofluke.report.blocks import Answer, Block, Grid, Text
from nofluke.report.result import Result
from nofluke.spam.runtime.features import group_of
from nofluke.spam.runtime.folder import Location
from nofluke.spam.runtime.mail.message import parse_message
from nofluke.spam.runtime.model import SpamFilter

_SHOWN = 10
_NOTEWORTHY = ("misspelling", "routing", "attachments")


@dataclass(frozen=True, kw_only=True)
class Contribution:
    """What one word or cue adds to a score."""

    feature_group: str
    token: str
    contribution: float


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Explanation(Result):
    """`bias` and the contributions of `tokens`, the strongest first, add up to `score`."""

    _title = "Why this message scored as it did"
    answer: str
    subject: str
    score: float
    threshold: float
    spam: bool
    bias: float
    feature_groups: Mapping[str, float]
    tokens: tuple[Contribution, ...]
    unknown_cues: tuple[str, ...]

    def _blocks(self) -> Sequence[Block]:
        blocks: list[Block] = [Answer(self.answer)]
        if self.subject:
            blocks.append(Text(f"Subject: {self.subject}"))
        for title, sign in (("Towards spam", 1), ("Towards good mail", -1)):
            rows = [
                (one.token, one.feature_group, cells.number(one.contribution, signed=True))
                for one in self.tokens
                if one.contribution * sign > 0
            ]
            if rows:
                note = f"And {len(rows) - _SHOWN:,} weaker." if len(rows) > _SHOWN else ""
                blocks.append(
                    Grid(title, ("Word or cue", "Feature group", "Adds"), rows[:_SHOWN], note)
                )
        totals = [*self.feature_groups.items(), ("(every message)", self.bias)]
        sums = [(name, cells.number(total, signed=True)) for name, total in totals]
        blocks.append(
            Grid("By feature group", ("Feature group", "Adds"), sums, "These add up to the score.")
        )
        if self.unknown_cues:
            cues = ", ".join(self.unknown_cues[: 2 * _SHOWN])
            blocks.append(Text(f"Also seen, but too rare in training to have a weight: {cues}."))
        return blocks


def explain(model: Location | SpamFilter, raw: bytes | str) -> Explanation:
    """Show which words and cues decided a message.

    Parameters
    ----------
    model
        The folder that `train` wrote, or a filter read from it.
    raw
        A whole message, or plain text without headers.

    Returns
    -------
    Explanation
    """
    saved = model if isinstance(model, SpamFilter) else SpamFilter(model)
    message, weights, threshold = parse_message(raw), saved._weights, saved.threshold
    tokens = saved._features.tokens(message)
    score, shares = weights.score(tokens), weights.shares(tokens)
    ranked = tuple(
        Contribution(
            feature_group=group_of(token), token=token.split(":", 1)[-1], contribution=share
        )
        for token, share in sorted(shares.items(), key=lambda item: (-abs(item[1]), item[0]))
    )
    groups = {
        group: math.fsum(one.contribution for one in ranked if one.feature_group == group)
        for group in dict.fromkeys(one.feature_group for one in ranked)
    }
    spam = score >= threshold
    verdict = "Spam: the score {} reaches" if spam else "Not spam: the score {} is under"
    unknown = tokens - shares.keys()
    return Explanation(
        answer=f"{verdict.format(f'{score:.3f}')} the threshold {threshold:.3f}.",
        subject=message.subject,
        score=score,
        threshold=threshold,
        spam=spam,
        bias=weights.bias,
        feature_groups=MappingProxyType(
            dict(sorted(groups.items(), key=lambda item: -abs(item[1])))
        ),
        tokens=ranked,
        unknown_cues=tuple(sorted(cue for cue in unknown if group_of(cue) in _NOTEWORTHY)),
    )
