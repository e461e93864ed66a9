"""The linear model and its stored form."""

import json
import math
from collections.abc import Iterable, Mapping

# Stored numbers are whole millionths. Their sums are exact, so a score does not depend on the
# order of the tokens, the process or the machine.
UNIT = 1_000_000


class Weights:
    """score = bias + sum(weight) / sqrt(sum(square)), over the known tokens of a message."""

    def __init__(
        self, tokens: Iterable[str], weights: Iterable[int], squares: Iterable[int], bias: int
    ) -> None:
        # One complex number carries both terms, so that one pass in C adds both.
        self._terms = dict(zip(tokens, map(complex, weights, squares), strict=True))
        self._bias = bias

    @classmethod
    def from_bytes(cls, data: bytes) -> "Weights":
        stored = json.loads(data)
        return cls(stored["tokens"], stored["weights"], stored["squares"], stored["bias"])

    def to_bytes(self) -> bytes:
        stored = {
            "bias": self._bias,
            "tokens": list(self._terms),
            "weights": [int(term.real) for term in self._terms.values()],
            "squares": [int(term.imag) for term in self._terms.values()],
        }
        return json.dumps(stored, separators=(",", ":")).encode()

    def __len__(self) -> int:
        return len(self._terms)

    @property
    def bias(self) -> float:
        return self._bias / UNIT

    def score(self, tokens: Iterable[str]) -> float:
        total = self._total(tokens)
        return self.bias + (total.real / math.sqrt(total.imag * UNIT) if total.imag else 0.0)

    def shares(self, tokens: set[str]) -> Mapping[str, float]:
        """What each known token adds to the score."""
        length = math.sqrt(self._total(tokens).imag * UNIT)
        return {token: self._terms[token].real / length for token in tokens & self._terms.keys()}

    def _total(self, tokens: Iterable[str]) -> complex:
        return sum(filter(None, map(self._terms.get, tokens)), 0j)
