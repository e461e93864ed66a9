"""The sentences that lead an ANOVA."""

import math

from nofluke.report.blocks import Number, Span
from nofluke.report.cells import UNDEFINED, interval_header, joined, p_phrase
from nofluke.stats.arrays import Interval
from nofluke.variance.assumptions import INDEPENDENCE
from nofluke.variance.result import AnovaResult, Conclusion

TEST_NAMES = {
    "classic": "classic F test",
    "welch-skew": "Welch's ANOVA allowing for skew",
    "brown-forsythe": "Brown-Forsythe test",
    "box": "Box's F test",
    "greenhouse-geisser": "F test with the Greenhouse-Geisser correction",
}


class Scale:
    """Shows values of the response to the decimals at which its groups can differ."""

    def __init__(self, result: AnovaResult) -> None:
        noise = math.sqrt(result.table[-1].ms or result.total.ms)
        error = noise / math.sqrt(max(group.rows for group in result.groups))
        self._decimals = max(1 - math.floor(math.log10(min(noise / 10, error))), 0)

    def number(self, value: float, *, signed: bool = False) -> Number:
        if math.isnan(value):
            return Number(None, UNDEFINED)
        form = f",.{self._decimals}f" if self._decimals <= 9 and abs(value) < 1e15 else ".4g"
        return Number(value, format(value, ("+z" if signed else "z") + form))

    def span(self, interval: Interval | None, *, signed: bool = False) -> Span | None:
        if interval is None or math.isnan(interval[0]):
            return None
        low, high = (self.number(end, signed=signed).text for end in interval)
        return Span(*interval, f"{low} to {high}")


def answer(result: AnovaResult) -> str:
    found = _one_term(result) if len(result.conclusions) == 1 else _several_terms(result)
    if any(a.name == INDEPENDENCE and a.holds is False for a in result.assumptions):
        return f"{found} This rests on independent rows, which is in doubt."
    return found


def _one_term(result: AnovaResult) -> str:
    (found,), scale = result.conclusions, Scale(result)
    evidence = f"{TEST_NAMES[found.test]}, {p_phrase(found.p_value)}"
    pairs = [pair for _, listed in result._leading_pairs for pair in listed if pair.ci]
    gap = ""
    if pairs:
        clear = [pair for pair in pairs if pair.verdict == found.verdict == "differ"]
        widest = max(clear or pairs, key=lambda pair: abs(pair.difference))
        widest = widest._turned() if widest.difference < 0 else widest
        span = scale.span(widest.ci, signed=True)
        kind = "gap" if len(pairs) == 1 else "widest clear gap" if clear else "widest gap"
        gap = (
            f"{kind}, {widest.a} − {widest.b}, is {scale.number(widest.difference).text} "
            f"({interval_header(result.alpha)} {span.text if span else UNDEFINED})"
        )
    if found.verdict == "differ":
        lead = f"The mean of {result.response} differs by {found.term} ({evidence})."
        return f"{lead} The {gap}." if gap else lead
    return (
        f"The mean of {result.response} does not clearly differ by {found.term} ({evidence}). "
        f"That does not show that the means are the same{f': the {gap}' if gap else ''}."
    )


def _several_terms(result: AnovaResult) -> str:
    def named(terms: list[Conclusion]) -> str:
        return joined([f"{term.term} ({p_phrase(term.p_value)})" for term in terms])

    clear = [term for term in result.conclusions if term.verdict == "differ"]
    rest = [term for term in result.conclusions if term.verdict != "differ"]
    alone = [term for term in rest if term.p_value < result.alpha]
    unclear = [term for term in rest if term not in alone]
    sentences = [
        f"The mean of {result.response} differs by {named(clear)}."
        if clear
        else f"The mean of {result.response} does not clearly differ by any factor."
    ]
    if any(term.term not in result.factors for term in clear):
        sentences.append("The factors interact, so read the cells and not each factor alone.")
    if alone:
        sentences.append(
            f"Taken alone, {named(alone)} would pass, but not after allowing for "
            f"{len(result.conclusions)} tests."
        )
    if unclear:
        sentences.append(f"An effect of {named(unclear)} is neither shown nor ruled out.")
    return " ".join(sentences)
