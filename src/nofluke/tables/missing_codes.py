"""Find a code for a missing value, such as 9999, among measurements."""

import re

import numpy as np

from nofluke.report.cells import count
from nofluke.stats.arrays import Floats

# One digit over and over (77, 555, 999.9), its neighbours (98, 9997), or -1 and -7 to -9.
_LIKE_A_CODE = re.compile(r"-?(?![1-5]{2}$)([1-9])\1+(\.\1+)?|-?9+[5-8]|-[17-9](\.9+)?")
_ENDS = 3
_FEWEST_OTHERS = 4


def missing_code_warnings(values: Floats, where: str) -> list[str]:
    """A warning for each number that lies too far from the rest of `values` to be measured.

    `values` may have any shape, and NaN is passed over. `where` is their name in the sentence.
    """
    levels, times = np.unique(values[np.isfinite(values)], return_counts=True)
    written = {i: f"{levels[i]:.12g}" for i in range(len(levels))[:_ENDS]}
    written |= {i: f"{levels[i]:.12g}" for i in range(len(levels))[-_ENDS:]}
    coded = [i for i, text in written.items() if _LIKE_A_CODE.fullmatch(text)]
    warnings = []
    for i, text in written.items():
        others = np.delete(np.arange(len(levels)), [i, *coded])
        if len(others) < 2 or times[others].sum() < max(_FEWEST_OTHERS, times[i]):
            continue
        value, low, high = levels[i], levels[others[0]], levels[others[-1]]
        distance = max(value - high, low - value) / (high - low)
        if i not in coded:
            is_code = value.is_integer() and distance > (20 if times[i] > 1 else 100)
        elif value < 0 <= low:
            is_code = distance > 0.5
        else:
            is_code = distance > 2 and abs(value) > 1.5 * max(-low, high)
        if is_code:
            warnings.append(
                f"{text} occurs {count(int(times[i]), 'time')} in {where}, far from the other "
                f"values ({low:g} to {high:g}). If it stands for a missing value, give "
                f"--missing {text} or make it NaN."
            )
    return warnings
