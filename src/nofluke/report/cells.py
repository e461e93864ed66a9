"""How numbers are shown, so that every report spells them alike."""

import math
from collections.abc import Sequence

from nofluke.report.blocks import Number, Span

UNDEFINED = "n/a"
_LEVELS = (0.01, 0.05, 0.1)


def number(value: float | None, digits: int = 3, *, signed: bool = False) -> Number:
    """Fixed decimals for everyday sizes, and significant digits for the very small and large."""
    if value is None or math.isnan(value):
        return Number(None, UNDEFINED)
    sign, size = "+" if signed and value else "", abs(value)
    if size >= 1e9 or 0 < size < 10.0**-digits:
        spec = f".{max(digits - 1, 1)}g" if size < 1 else f".{digits}g"
    elif size < 1 == round(size, digits) and digits > 2:
        # A score just short of perfect should not read as perfect.
        spec = f".{min(math.ceil(-math.log10(1 - size)), 6)}f"
    else:
        whole_digits = len(str(int(size)))
        spec = f",.{max(digits + 1 - whole_digits, 0)}f"
    return Number(float(value), format(value + 0.0, sign + spec))


def span(interval: tuple[float, float], digits: int = 3, *, signed: bool = False) -> Span:
    """With more digits where the two ends would look alike, and fewer for an end next to zero."""
    least = 10.0**-digits
    lopsided = min(map(abs, interval)) < least <= max(map(abs, interval))
    ends = [float(f"{end:.1g}") if lopsided and abs(end) < least else end for end in interval]
    for shown in range(digits, digits + 4):
        low, high = (number(end, shown, signed=signed).text for end in ends)
        if low != high or math.isclose(*ends, rel_tol=1e-6):
            break
    return Span(*interval, UNDEFINED if low == high == UNDEFINED else f"{low} to {high}")


def p_value(value: float | None) -> Number:
    if value is None or math.isnan(value):
        return Number(None, UNDEFINED)
    if value < 0.001:
        return Number(float(value), "<0.001")
    # Rounding 0.0496 up to 0.050 would contradict the verdict beside it.
    shown = (f"{value:.{digits}f}" for digits in range(3, 7))
    text = next((t for t in shown if float(t) <= value or float(t) not in _LEVELS), f"{value:.6f}")
    return Number(float(value), text)


def p_phrase(value: float) -> str:
    """A p-value for a sentence: 'p = 0.012' or 'p < 0.001'."""
    if math.isnan(value):
        return "p undefined"
    return "p < 0.001" if value < 0.001 else f"p = {p_value(value).text}"


def percent(share: float | None, digits: int = 1) -> Number:
    if share is None or math.isnan(share):
        return Number(None, UNDEFINED)
    return Number(float(share), f"{share:.{digits}%}")


def count(amount: int, noun: str) -> str:
    """'1 row' or '1,200 rows'."""
    return f"{amount:,} {noun if amount == 1 else noun + 's'}"


def joined(names: Sequence[str], most: int = 5) -> str:
    """Names for a sentence: 'a, b and c', or 'a, b and 12 others'."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def interval_header(alpha: float) -> str:
    """'95% interval'."""
    return f"{100 * (1 - alpha):.6g}% interval"


def with_interval(value: float, ci: tuple[float, float], *, signed: bool = False) -> str:
    """'0.812 (0.790 to 0.833)'."""
    return f"{number(value, signed=signed).text} ({span(ci, signed=signed).text})"
