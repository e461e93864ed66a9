"""What a model remembers of each message, so that it can learn more without the mail."""

import io
import json
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from nofluke.spam.training.estimators import tabulate
from nofluke.spam.training.sources import Labelled
from nofluke.stats.arrays import Bools


@dataclass(frozen=True, eq=False)
class Memory:
    """A row a message, sorted by identity. `learned` marks those that came through `learn`."""

    tokens: list[str]
    presence: sparse.csr_matrix
    identities: list[bytes]
    spam: Bools
    learned: Bools

    @classmethod
    def of(cls, mail: Labelled[set[str]], *, learned: bool) -> "Memory":
        tokens, presence = tabulate([sample.extracted for sample in mail.samples])
        return cls(
            tokens,
            presence,
            [sample.identity for sample in mail.samples],
            np.array(mail.spam, dtype=bool),
            np.full(len(mail.spam), learned),
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> "Memory":
        with np.load(io.BytesIO(data), allow_pickle=False) as stored:
            tokens = json.loads(stored["tokens"].tobytes())
            columns, spam = stored["columns"], stored["spam"]
            cells = (np.ones(len(columns), dtype=np.float32), columns, stored["starts"])
            presence = sparse.csr_matrix(cells, shape=(len(spam), len(tokens)))
            presence.check_format()
            identities = [row.tobytes() for row in stored["identities"]]
            return cls(tokens, presence, identities, spam, stored["learned"])

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez_compressed(
            buffer,
            tokens=np.frombuffer(json.dumps(self.tokens).encode(), dtype=np.uint8),
            starts=self.presence.indptr,
            columns=self.presence.indices,
            identities=np.frombuffer(b"".join(self.identities), np.uint8).reshape(-1, 16),
            spam=self.spam,
            learned=self.learned,
        )
        return buffer.getvalue()

    def labels(self) -> dict[bytes, bool]:
        return dict(zip(self.identities, self.spam.tolist(), strict=True))

    def subset(self, kept: Bools) -> "Memory":
        presence = self.presence[kept]
        used = np.flatnonzero(presence.getnnz(axis=0))
        return Memory(
            [self.tokens[column] for column in used],
            presence[:, used],
            [self.identities[row] for row in np.flatnonzero(kept)],
            self.spam[kept],
            self.learned[kept],
        )

    def overruled_by(self, newer: "Memory") -> "Memory":
        """The messages of both. One that is in both takes the label of `newer`."""
        replaced = set(newer.identities)
        older = self.subset(np.array([key not in replaced for key in self.identities], dtype=bool))
        tokens = sorted({*older.tokens, *newer.tokens})
        columns = {token: column for column, token in enumerate(tokens)}
        identities = older.identities + newer.identities
        order = sorted(range(len(identities)), key=identities.__getitem__)
        return Memory(
            tokens,
            sparse.vstack([older._widened(columns), newer._widened(columns)], format="csr")[order],
            sorted(identities),
            np.concatenate([older.spam, newer.spam])[order],
            np.concatenate([older.learned, newer.learned])[order],
        )

    def _widened(self, columns: dict[str, int]) -> sparse.csr_matrix:
        moved = np.array([columns[token] for token in self.tokens], dtype=np.int32)
        cells = (self.presence.data, moved[self.presence.indices], self.presence.indptr)
        return sparse.csr_matrix(cells, shape=(len(self.spam), len(columns)))
