"""The conclusion of an ANOVA in a few sentences."""

from nofluke.report.cells import UNDEFINED, interval_header, joined, p_phrase
from nofluke.variance.assumptions import INDEPENDENCE
from nofluke.variance.response_format import ResponseFormat
from nofluke.variance.result import AnovaResult, Conclusion

TEST_NAMES = {
    "classic": "classic F test",
    "welch-skew": "Welch's ANOVA allowing for skew",
    "brown-forsythe": "Brown-Forsythe test",
    "box": "Box's F test",
    "greenhouse-geisser": "F test with the Greenhouse-Geisser correction",
}


def answer(result: AnovaResult) -> str:
    found = _one_term(result) if len(result.conclusions) == 1 else _several_terms(result)
    if any(a.name == INDEPENDENCE and a.holds is False for a in result.assumptions):
        return f"{found} This rests on independent rows, which is in doubt."
    return found


def _one_term(result: AnovaResult) -> str:
    (found,), shown = result.conclusions, ResponseFormat(result)
    evidence = f"{TEST_NAMES[found.test]}, {p_phrase(found.p_value)}"
    pairs = [pair for listed in result._main_pairs.values() for pair in listed if pair.ci]
    gap = ""
    if pairs:
        clear = [pair for pair in pairs if pair.verdict == found.verdict == "differ"]
        widest = max(clear or pairs, key=lambda pair: abs(pair.difference))
        widest = widest._reversed() if widest.difference < 0 else widest
        span = shown.span(widest.ci, signed=True)
        kind = "gap" if len(pairs) == 1 else "widest clear gap" if clear else "widest gap"
        gap = (
            f"{kind}, {widest.a} − {widest.b}, is {shown.number(widest.difference).text} "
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
