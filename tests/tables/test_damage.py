"""However a file is damaged, it is read or refused with a message: nothing else is raised."""

import contextlib
import random

import pytest

from nofluke import InputError

SAMPLES = [
    'Survey\n\ng,when,x,note\na,2024-01-31,"1,5",hi\nb,01/02/2024 3:04,2,"two\nlines"\nTotal,,3,\n',
    "组;x;p\n甲;1.234,5;12%\n乙;(3);0\n甲;NA;7%\nMean;2;3\n",
    '{"a": 1, "b": {"c": "x"}}\n{"a": 2.5, "b": null}\n',
    "x y\n1 true\n2 false\n",
]
PIECES = [*',;\t"\n\r .-%(){}\\\x000', "", "\n\n", "inf", "é", "?", "*", "\\ud800", "1e400", "99"]


@pytest.mark.parametrize("seed", range(4))
def test_damaged_files(read, seed):
    rng, tables = random.Random(seed), 0
    for _ in range(50):
        text = rng.choice(SAMPLES)
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(text) + 1)
            text = text[:at] + rng.choice(PIECES) + text[at + rng.choice([0, 0, 1, 8]) :]
        with contextlib.suppress(InputError):
            table = read(text.encode(rng.choice(["utf-8", "gb18030", "utf-16"])))
            assert all(len(table.labels(name)) == len(table) for name in table.columns)
            tables += table.frame.height == len(table.lines)
    assert tables > 5
