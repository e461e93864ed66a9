"""The changes to the filter that a study tests, one at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nofluke.spam.runtime.features import FEATURE_GROUPS, Features, group_of
from nofluke.spam.studying.corpus import Corpus
from nofluke.spam.training.estimators import are_words

_VOCABULARIES = (2_000, 10_000, 20_000, 50_000)


@dataclass(frozen=True)
class FilterVariant:
    """The filter with one setting changed. `how_to_train` names the flag that changes it."""

    name: str
    how_to_train: str
    features: Features
    vocabulary: int
    dropped_group: str | None = None


def variants_of(corpus: Corpus, features: Features, vocabulary: int) -> Iterator[FilterVariant]:
    """Each feature group, stemming and the vocabulary, where the change affects this mail."""
    repeated = [corpus.columns[i] for i in np.flatnonzero(corpus.X.getnnz(axis=0) > 1)]
    present = set(map(group_of, repeated))
    for group in FEATURE_GROUPS:
        toggled = features._replace(groups=tuple({*features.groups} ^ {group}))
        if group not in present or present.isdisjoint(toggled.groups):
            continue
        if group in features.groups:
            how = f"with --without {group}"
            yield FilterVariant(f"without {group}", how, toggled, vocabulary, dropped_group=group)
        else:
            how = f"with {group} taken out of --without"
            yield FilterVariant(f"with {group}", how, toggled, vocabulary)
    toggled = features._replace(stem=not features.stem)
    if features.stem:
        yield FilterVariant("no stemming", "without --stem", toggled, vocabulary)
    else:
        yield FilterVariant("stemming", "with --stem", toggled, vocabulary)
    words = int(are_words(repeated).sum())
    for size in _VOCABULARIES:
        if min(size, words) != min(vocabulary, words):
            yield FilterVariant(f"{size:,} words", f"with --vocabulary {size}", features, size)
