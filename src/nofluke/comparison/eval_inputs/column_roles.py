"""What each column of a table of scores by item is."""

from dataclasses import dataclass, field


@dataclass
class ColumnRoles:
    """Names of columns. Several `scores` are a model each. `within` scope the items' ids."""

    model: str | None = None
    item: str | None = None
    seed: str | None = None
    repeat: str | None = None
    task: str | None = None
    scores: list[str] = field(default_factory=list)
    within: list[str] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def cell(self) -> list[str]:
        """The columns that are known so far to tell one row from another."""
        keys = [self.model, self.task, *self.within, self.item, self.seed, self.repeat]
        return list(dict.fromkeys(filter(None, keys)))

    def claim(self, name: str | None) -> str | None:
        if name in self.unused:
            self.unused.remove(name)
        return name
