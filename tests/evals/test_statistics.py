"""Each test of scores by item, against an independent value and by simulation."""

import math
from dataclasses import astuple
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import integrate, stats
from statsmodels.formula.api import ols

from nofluke import InputError, compare_evals, load

pytestmark = pytest.mark.filterwarnings("ignore::nofluke.NoflukeWarning")


def pair(a, b, **options):
    return compare_evals({"a": a, "b": b}, **options).pair("a", "b")


def passes(rng, items, repeats=1, *, group_size=1, seed_noise=0.0, gain=0.0):
    """Two systems that are each better at some items, groups or seeds."""
    hard, groups = rng.normal(size=(items, 1)), np.arange(items) // group_size
    return [
        hard
        + rng.normal(size=(items, 1))[groups]
        + rng.normal(lift, seed_noise, repeats)
        + rng.logistic(size=(items, repeats))
        > 0
        for lift in (gain, 0)
    ]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_pass_or_fail_is_exact(rng):
    a, b = (own.ravel() for own in passes(rng, 30, gain=1))
    result = compare_evals({"a": a, "b": b})
    wins, losses = int((a & ~b).sum()), int((b & ~a).sum())
    assert result.pairs[0].p_value == pytest.approx(stats.binomtest(wins, wins + losses).pvalue)
    assert result.models[0].ci == pytest.approx(tuple(stats.binomtest(a.sum(), 30).proportion_ci()))


@pytest.mark.parametrize("repeats", [1, 4])
def test_a_perfect_score_on_few_items_is_not_certain(repeats):
    result = compare_evals({"a": np.ones((4, repeats)), "b": np.zeros((4, repeats))})
    assert result.models[0].ci == pytest.approx((0.025**0.25, 1))
    assert result.pairs[0].p_value >= 2 / 2**4
    assert -1 <= result.pairs[0].ci[0] <= 0 < result.pairs[0].ci[1] <= 1


def test_graded_scores_and_samples_get_the_paired_t_test_on_each_items_mean(rng):
    a, b = rng.normal(size=(40, 3)), rng.normal(size=(40, 5))
    found, wanted = pair(a, b), stats.ttest_rel(a.mean(axis=1), b.mean(axis=1))
    assert (found.p_value, *found.ci) == pytest.approx(
        (wanted.pvalue, *wanted.confidence_interval())
    )


def test_few_differences_must_also_pass_the_permutation_test():
    gaps = np.array([0.9, 1.0, 1.1, 1.2, 0.8, 0, 0])
    wanted = stats.permutation_test((gaps,), np.mean, permutation_type="samples").pvalue
    found = pair(gaps + 5, np.full(7, 5.0))
    assert found.p_value == pytest.approx(wanted)
    assert stats.ttest_1samp(gaps, 0).pvalue < 0.05 < wanted and found.ci[0] == 0


def test_pass_at_k_is_the_mean_over_every_choice_of_k_samples(rng):
    samples = (rng.random((12, 6)) < 0.3).astype(float)
    samples[0, 4:] = np.nan
    chances = [np.mean(list(map(max, combinations(row[row >= 0], 3)))) for row in samples]
    result = compare_evals({"a": samples}, pass_at=3)
    assert (result.scoring, result.models[0].score) == ("pass@3", pytest.approx(np.mean(chances)))


def test_groups_get_the_standard_error_of_leaving_each_out(rng):
    groups = rng.integers(25, size=200)
    gaps = rng.normal(size=25)[groups] + rng.normal(size=200)
    shifts = [gaps[groups != group].mean() - gaps.mean() for group in set(groups)]
    found = pair(gaps, np.zeros(200), groups=groups)
    assert found.difference / found.statistic == pytest.approx(np.linalg.norm(shifts))


def test_seeds_crossed_with_items_add_the_variance_component_of_an_anova(rng):
    a, b = (rng.normal(size=(30, k)) + rng.normal(size=k) for k in (4, 6))
    variance = np.var(a.mean(axis=1) - b.mean(axis=1), ddof=1) / 30
    for own in (a, b):
        item, seed = np.indices(own.shape).reshape(2, -1)
        frame = pd.DataFrame({"y": own.ravel(), "item": item, "seed": seed})
        squares = sm.stats.anova_lm(ols("y ~ C(item) + C(seed)", frame).fit())["mean_sq"]
        variance += (squares["C(seed)"] - squares["Residual"]) / own.size
    found = pair(a, b, from_seeds=True)
    assert found.difference / found.statistic == pytest.approx(math.sqrt(variance))


def test_the_interquartile_mean_agrees_with_the_stratified_bootstrap(rng):
    runs = rng.lognormal(rng.normal(size=(20, 1)), 0.4, (20, 60))
    (model,) = compare_evals({"a": runs}, average="iqm").models
    draws = np.take_along_axis(runs[None], rng.integers(60, size=(1000, 20, 60)), axis=2)
    low, high = np.quantile(stats.trim_mean(draws.reshape(1000, -1), 0.25, axis=1), [0.025, 0.975])
    assert model.score == pytest.approx(stats.trim_mean(runs.ravel(), 0.25))
    assert np.ptp(model.ci) == pytest.approx(high - low, rel=0.2)


def test_the_interquartile_mean_takes_tasks_with_fewer_runs(rng):
    runs = rng.normal(size=(8, 5))
    runs[0, 2:] = np.nan
    (model,) = compare_evals({"a": runs}, average="iqm").models
    assert model.score == pytest.approx(stats.trim_mean(runs[~np.isnan(runs)], 0.25))


def test_tasks_can_count_alike_whatever_their_size():
    by, a = ["big"] * 30 + ["small"] * 10, [1] * 30 + [0] * 10
    scores = {
        average: compare_evals({"a": a}, by=by, average=average) for average in ("items", "tasks")
    }
    assert [result.models[0].score for result in scores.values()] == pytest.approx([0.75, 0.5])
    assert "Every item counts alike" in str(scores["items"])
    assert "Every task counts alike" in str(scores["tasks"])


def test_the_sequential_test_is_a_mixture_over_the_disputed_items():
    a, b = np.repeat([[1, 0], [0, 1], [1, 1]], [60, 25, 100], axis=0).T
    wealth = integrate.quad(lambda u: (1 + u * u) ** 60 * (1 - u * u) ** 25, 0, 1)[0]
    found = pair(a, b, sequential=True)
    assert found.p_value == pytest.approx(2 / wealth, rel=1e-3)
    assert pair(a, b, sequential=True, alpha=found.p_value).ci[0] == pytest.approx(0, abs=1e-9)


def test_looking_often_raises_no_false_alarms_even_on_skewed_scores(rng):
    def alarms():
        a = np.where(rng.random(600) < 0.1, 0, 0.5 / 0.9)
        looks = (pair(a[:n], np.full(n, 0.5), sequential=True) for n in range(20, 600, 60))
        return any(look.verdict != "inconclusive" for look in looks)

    assert sum(alarms() for _ in range(60)) <= 4


@pytest.mark.parametrize(
    ("design", "options"),
    [
        ({"items": 12, "repeats": 10}, {}),
        ({"items": 40, "repeats": 10}, {"pass_at": 5}),
        ({"items": 200, "group_size": 20}, {"groups": np.arange(200) // 20}),
        ({"items": 200, "repeats": 4, "seed_noise": 0.4}, {"from_seeds": True}),
        ({"items": 20, "repeats": 1}, {"by": [0] * 16 + [1] * 4, "average": "tasks"}),
    ],
)
def test_equal_systems_are_seldom_told_apart(design, options, rng):
    alarms = [pair(*passes(rng, **design), **options).p_value < 0.05 for _ in range(300)]
    assert np.mean(alarms) < 0.08


@pytest.mark.parametrize("options", [{}, {"from_seeds": True}, {"average": "iqm"}])
def test_no_verdict_depends_on_the_units_or_the_direction(options, rng):
    a, b = rng.normal(3.3, 1, (25, 4)), rng.normal(3, 1, (25, 4))
    wanted = pair(a, b, **options).p_value
    assert pair(a * 1e-9, b * 1e-9, **options).p_value == pytest.approx(wanted)
    turned = pair(-a, -b, lower_is_better=True, **options)
    assert turned.p_value == pytest.approx(wanted) and turned.difference > 0


def test_the_interval_of_a_bounded_loss_stays_in_its_bounds():
    (model,) = compare_evals({"a": [0] * 9 + [1]}, lower_is_better=True).models
    low, high = stats.binomtest(1, 10).proportion_ci()
    assert (model.score, *model.ci) == pytest.approx((-0.1, -high, -low))


def test_ranks_are_bounded_by_the_models_that_are_shown_to_differ():
    right = {"top": 95, "twin": 60, "same": 60, "close": 58, "last": 20}
    result = compare_evals({name: np.arange(100) < n for name, n in right.items()})
    ranks = {model.name: (model.rank, model.rank_ci, set(model.peers)) for model in result.models}
    assert ranks["top"] == (1, (1, 1), set())
    assert ranks["twin"] == (2, (2, 4), {"same", "close"})
    assert ranks["last"] == (5, (5, 5), set())
    assert result.plot("Ranks").axes[0].get_xlabel() == "rank (1 is best)"


def test_flipped_items_come_largest_first():
    old, new = {"w": 0.5, "x": 0.5, "y": 0.3, "z": 0.5}, {"z": 0, "y": 0.1 + 0.2, "x": 1, "w": 0.4}
    (flips,) = compare_evals({"old": old, "new": new}, champion="old").flips
    assert (flips.a, flips.b, flips.gained, flips.lost) == ("new", "old", ("x",), ("z", "w"))


def test_the_items_needed_give_about_the_promised_power(rng):
    a, b = np.repeat([[1, 0], [0, 1], [1, 1]], [15, 10, 75], axis=0).T
    needed = compare_evals({"a": a, "b": b}).needed
    counts = rng.multinomial(needed.items, [0.15, 0.1, 0.75], 400)
    power = np.mean([stats.binomtest(w, w + n).pvalue < 0.05 for w, n, _ in counts])
    assert 0.74 < power < 0.88 and needed.repeats is None


def test_more_samples_are_advised_only_if_the_noise_lies_within_items(rng):
    noise = stats.zscore(rng.normal(size=(60, 4)))
    uneven = compare_evals({"a": noise[:, :1] + 0.1 + 0.01 * noise, "b": np.zeros(60)})
    assert uneven.needed.repeats is None and "More samples alone would not do" in str(uneven)
    within = noise - noise.mean(axis=1, keepdims=True) * 0.3 + 0.05
    assert compare_evals({"a": within, "b": np.zeros(60)}).needed.repeats > 4


def test_items_that_a_challenger_failed_to_score_hold_up_its_pass():
    old, new = np.ones(400), np.ones(400)
    new[:40] = np.nan
    gate = compare_evals({"old": old, "new": new}, champion="old", margin=0.03).gate
    assert (gate.status, gate.challengers[0].reason) == ("undecided", "unscored")
    old[:39] = np.nan
    assert (
        compare_evals({"old": old, "new": new}, champion="old", margin=0.03).gate.status == "pass"
    )


def test_a_loss_in_one_task_fails_the_gate():
    by, old = np.repeat(["code", "maths"], 100), np.tile([1, 0], 100)
    new = np.where(by == "code", 1, np.arange(200) % 10 == 0)
    gate = compare_evals({"old": old, "new": new}, by=by, champion="old").gate
    assert (gate.status, gate.challengers[0].segments) == ("fail", ("maths",))


@pytest.mark.parametrize(
    ("scores", "options", "message"),
    [
        ({"a": [1, 0, 1], "b": [1, 0]}, {}, "paired by position"),
        ({"a": [1, 0], "b": {"x": 1, "y": 0}}, {}, "Some scores have ids"),
        ({"a": [1, math.inf]}, {}, "finite numbers"),
        ({"a": {"x": 1, "y": 0}, "b": {"p": 1, "q": 0}}, {}, "same items"),
        ({"a": [1, 0]}, {"champion": "a"}, "only model"),
        ({"a": [1, 0]}, {"from_seeds": True}, "more than one score"),
        ({"a": [1, 0]}, {"pass_at": 2}, "at most 1"),
        ({"a": [0.5, 0]}, {"pass_at": 1}, "pass or fail"),
        ({"a": [5, 0]}, {"sequential": True}, "from 0 to 1"),
        ({"a": [1, 0]}, {"average": "tasks"}, "--by"),
        ({"a": [1, 0]}, {"groups": [1, 1]}, "one group"),
        ({"a": [1, 0]}, {"groups": [1, None]}, "no group"),
        ({"a": [1, 0]}, {"groups": [1]}, "one value for each"),
        ({}, {}, "at least one"),
    ],
)
def test_what_cannot_be_answered_is_refused(scores, options, message):
    with pytest.raises(InputError, match=message):
        compare_evals(scores, **options)


@pytest.mark.parametrize("lost", ["items", "repeats", "a small task"])
def test_no_kind_of_lost_score_can_carry_a_challenger_through_the_gate(lost):
    item, repeat = np.indices((200, 4)).reshape(2, -1)
    old = pd.DataFrame({"doc_id": item, "score": 1.0, "dataset": np.where(item < 197, "a", "b")})
    new = {
        "items": old[item < 150],
        "repeats": old.assign(score=np.where(repeat < 2, 1.0, np.nan)),
        "a small task": old.assign(score=np.where(item < 198, 1.0, np.nan)),
    }[lost]
    options = {"champion": "old", "margin": 0.1}
    if lost == "a small task":
        options = {"champion": "old", "margin": 0.3, "average": "tasks"}
    (challenger,) = compare_evals({"old": old, "new": new}, **options).gate.challengers
    assert challenger.status == "undecided"
    if lost != "a small task":
        assert challenger.reason == "unscored"


def test_items_that_have_not_been_run_yet_do_not_hold_up_a_sequential_gate():
    scores = {"old": dict.fromkeys(range(900), 0.3), "new": dict.fromkeys(range(90), 1)}
    assert compare_evals(scores, champion="old", sequential=True).gate.status == "pass"
    assert compare_evals(scores, champion="old").gate.status == "undecided"


def with_errors(form):
    """Every item passes, but the challenger errored on three of its four tries."""
    item, seed, sample = np.indices((200, 3, 4)).reshape(3, -1)
    old = pd.DataFrame({"doc_id": item, "seed": seed, "sample": sample, "score": 1.0})
    new = old.assign(score=np.where(sample == 0, 1.0, np.nan))
    if form == "seeds with samples":
        return {"old": old, "new": new}
    if form == "samples":
        return {"old": old[seed == 0], "new": new[seed == 0]}
    old, new = (table.score[seed == 0].to_numpy().reshape(200, 4) for table in (old, new))
    if form == "masked arrays":
        return {"old": old, "new": np.ma.array(old, mask=np.isnan(new))}
    if form == "masked rows":
        return {"old": old, "new": list(np.ma.array(old, mask=np.isnan(new)))}
    if form == "arrays":
        return {"old": old, "new": new}
    return {"old": dict(enumerate(old.tolist())), "new": dict(enumerate(new.tolist()))}


@pytest.mark.parametrize(
    "form", ["seeds with samples", "samples", "arrays", "masked arrays", "masked rows", "mappings"]
)
def test_errored_repeats_are_named_and_count_as_the_worst_at_the_gate(form, tmp_path):
    result = compare_evals(with_errors(form), champion="old", margin=0.05)
    assert (result.gate.status, result.gate.challengers[0].reason) == ("undecided", "unscored")
    ((model, reason, items),) = map(astuple, result.left_out)
    assert (model, reason, len(items), result.rows) == ("new", "unscored_repeats", 200, 200)
    assert "errored or unscored repeats of 200 items in 'new'" in result.warnings[0]
    # At worst it scores 0.25.
    result.save(tmp_path / "run.nofluke")
    saved = load(tmp_path / "run.nofluke")
    assert [saved.rescore(margin=m).gate.status for m in (0.74, 0.8)] == ["undecided", "pass"]


@pytest.mark.parametrize("form", [list, lambda rows: dict(enumerate(rows))])
def test_fewer_samples_of_some_items_are_no_errors(form):
    scores = {"old": form([[1, 1, 1]] * 200), "new": form([[1, 1, 1], [1]] * 100)}
    result = compare_evals(scores, champion="old", margin=0.05)
    assert (result.gate.status, result.left_out) == ("pass", ())
    assert "fewer scores than others in 'new'" in result.warnings[0]


def test_a_long_tail_is_warned_of_by_cochrans_rule():
    for items, warned in ((30, True), (3000, False)):
        scores = stats.lognorm(1).ppf((np.arange(items) + 0.5) / items)
        assert (25 * stats.skew(scores) ** 2 > items) == warned
        assert any("long tail" in text for text in compare_evals({"a": scores}).warnings) == warned
