"""The conclusion of an ANOVA in a few sentences."""

from nofluke.inference.sample_size import OUT_OF_REACH, POWER, rounded
from nofluke.report.cells import UNDEFINED, count, interval_header, joined, p_phrase
from nofluke.variance.assumptions import INDEPENDENCE, PARALLEL_SLOPES
from nofluke.variance.response_format import ResponseFormat
from nofluke.variance.result import AnovaResult, Conclusion

TEST_NAMES = {
    "classic": "classic F test",
    "welch": "Welch's ANOVA",
    "welch-skew": "Welch's ANOVA allowing for skew",
    "brown-forsythe": "Brown-Forsythe test",
    "box": "Box's F test",
    "greenhouse-geisser": "F test with the Greenhouse-Geisser correction",
}


def answer(result: AnovaResult, noun: str) -> str:
    """`noun` is what a unit is called."""
    doubted = {a.name for a in result.assumptions if a.holds is False}
    sentences = [
        _one_term(result) if len(result.conclusions) == 1 else _several_terms(result),
        _against_control(result),
        _simple_effects(result),
        _what_would_settle(result, noun),
    ]
    if INDEPENDENCE in doubted:
        sentences.append("This rests on independent rows, which is in doubt.")
    if PARALLEL_SLOPES in doubted:
        sentences.append("This rests on parallel slopes, which is in doubt.")
    return " ".join(filter(None, sentences))


def _mean_of(result: AnovaResult) -> str:
    covariates = result.design.covariates
    adjusted = f", adjusted for {joined(covariates)}," if covariates else ""
    return f"The mean of {result.response}{adjusted}"


def _against_control(result: AnovaResult) -> str:
    if not result.dunnett:
        return ""
    shown, control = ResponseFormat(result), result.dunnett[0].b
    clear = [
        f"{pair.a} ({shown.number(pair.difference, signed=True).text})"
        for pair in result.dunnett
        if pair.verdict == "differ"
    ]
    others = [name for name in result.factors if name != result.dunnett[0].factor]
    averaged = f", on average over {joined(others)}" if others else ""
    if not clear:
        return f"No level is shown to differ from the control, {control}{averaged}."
    return f"Against the control, {control}, a difference is shown for {joined(clear)}{averaged}."


def _simple_effects(result: AnovaResult) -> str:
    sentences = []
    for term in dict.fromkeys(one.term for one in result.simple_effects):
        own = [one for one in result.simple_effects if one.term == term]
        clear, by = [one.level for one in own if one.verdict == "differ"], own[0].by
        if len(clear) in (0, len(own)):
            where = f"at {'every' if clear else 'no single'} level of {by}"
        else:
            where = f"where {by} is {joined(clear)}"
        sentences.append(f"An effect of {term} is shown {where}.")
    return " ".join(sentences)


def _what_would_settle(result: AnovaResult, noun: str) -> str:
    unsettled = [term for term in result.conclusions if term.verdict == "inconclusive"]
    if not unsettled:
        return ""
    chance = f"for an {POWER:.0%} chance of showing"
    within_reach = [(term.needed, term.term) for term in unsettled if term.needed]
    if not within_reach:
        effect = "the effect, if it is no larger than it looks"
        return f"It would take over {OUT_OF_REACH} times the data {chance} {effect}."
    needed, term = min(within_reach)
    each = "a group" if len(result.design.between) == 1 else "a cell"
    amount = count(rounded(needed), noun)
    if result.design.between:
        amount = f"{amount} {each}"
    effect = "the effect" if len(result.conclusions) == 1 else f"the effect of {term}"
    return f"It would take about {amount} {chance} {effect}, if it is as large as it looks."


def _one_term(result: AnovaResult) -> str:
    (found,), shown = result.conclusions, ResponseFormat(result)
    evidence = f"{TEST_NAMES[found.test]}, {p_phrase(found.p_value)}"
    pairs = [pair for listed in result._main_pairs.values() for pair in listed if pair.ci]
    gap = ""
    if result.dunnett:
        pairs = [] if found.verdict == "differ" else [pair for pair in result.dunnett if pair.ci]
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
        lead = f"{_mean_of(result)} differs by {found.term} ({evidence})."
        return f"{lead} The {gap}." if gap else lead
    return (
        f"{_mean_of(result)} does not clearly differ by {found.term} ({evidence}). "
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
        f"{_mean_of(result)} differs by {named(clear)}."
        if clear
        else f"{_mean_of(result)} does not clearly differ by any factor."
    ]
    if any(term.term not in result.factors for term in clear):
        advice = "read the cells and not each factor alone"
        if not result.simple_effects:
            joint = next(term.term for term in clear if term.term not in result.factors)
            by = next(name for name in reversed(result.factors) if joint.endswith(f":{name}"))
            advice += f"; --by {by} tests the others at each level of {by}"
        sentences.append(f"The factors interact, so {advice}.")
    if alone:
        sentences.append(
            f"Taken alone, {named(alone)} would pass, but not after allowing for "
            f"{len(result.conclusions)} tests."
        )
    if unclear:
        sentences.append(f"An effect of {named(unclear)} is neither shown nor ruled out.")
    return " ".join(sentences)
