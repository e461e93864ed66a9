"""What is kept of one tool's log of one model on one task. The transcripts are not."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from nofluke.comparison.eval_inputs.grades import grade
from nofluke.comparison.eval_inputs.layout import EvalLayout

_LONGEST_SHOWN = 40


class LoggedItem(NamedTuple):
    """A score is NaN where it is missing, and text where it is not one number."""

    item: str
    filter: str
    scores: Mapping[str, float | str]
    content: str | None
    group: str | None
    segment: str | None


class DeclaredMetric(NamedTuple):
    """What the tool's own configuration says of a metric."""

    lower_is_better: bool | None = None
    aggregation: str = "mean"


@dataclass(kw_only=True)
class Log:
    """The logs of one `run` were written by one call of the tool, at about that `time`.

    `model` and `task` are None where the files do not tell, and `arguments` are the task's own.
    `fields` are those of the items that could name their groups or segments.
    """

    path: Path
    model: str | None
    task: str | None
    arguments: str = ""
    run: str = ""
    time: str = ""
    finished: bool = True
    items: list[LoggedItem] = field(default_factory=list)
    declared: dict[str, DeclaredMetric] = field(default_factory=dict)
    fields: dict[str, None] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def has_other_items(self, other: "Log") -> bool:
        """Whether most ids that the two share stand for something else."""
        own = {one.item: one.content for one in self.items}
        same = [own[one.item] == one.content for one in other.items if one.item in own]
        return 2 * sum(same) <= len(same)

    def add(
        self,
        item: object,
        scores: Mapping[str, object],
        fields: Mapping[str, Any],
        content: object,
        layout: EvalLayout,
        filter: str = "",
    ) -> None:
        """`content` is what must agree between two logs if an id means the same item in both."""
        self.fields |= dict.fromkeys(fields)
        labels = (fields.get(name or "") for name in (layout.groups, layout.by))
        group, segment = (None if label is None else str(label) for label in labels)
        digest = None
        if content is not None:
            digest = str(zlib.crc32(json.dumps(content, sort_keys=True).encode()))
        numbers = {name: _number(value) for name, value in scores.items()}
        self.items.append(LoggedItem(str(item), filter, numbers, digest, group, segment))


def _number(value: object) -> float | str:
    number = grade(value)
    return repr(value)[:_LONGEST_SHOWN] if number is None else number
