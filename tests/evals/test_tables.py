"""Tables of scores by item, in the shapes that people keep them in."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import nofluke
from nofluke import InputError, compare_evals
from nofluke.cli.app import run

pytestmark = pytest.mark.filterwarnings("ignore::nofluke.NoflukeWarning")
ITEMS, SAMPLES = 24, 3
RNG = np.random.default_rng(0)
SCORES = {
    name: RNG.random((ITEMS, SAMPLES)) < share for name, share in (("new", 0.7), ("old", 0.4))
}
LONG = pd.DataFrame(
    {"model": name, "task_id": f"q/{item}", "sample": n, "passed": bool(own[item, n])}
    for name, own in SCORES.items()
    for item in range(ITEMS)
    for n in range(SAMPLES)
)
ONCE = LONG[LONG["sample"] == 0].drop(columns="sample")
WIDE = ONCE.pivot(index="task_id", columns="model", values="passed").astype(int).reset_index()


def unequal(name, table):
    """Ids that restart in a large part and in a small one."""
    few = table[table.task_id.isin(["q/0", "q/1", "q/2"])]
    return pd.concat([table.assign(**{name: "large"}), few.assign(**{name: "small"})])


def apart(table):
    return {name: own.drop(columns="model") for name, own in table.groupby("model")}


def p_value(scores, **options):
    return compare_evals(scores, **options).pair("new", "old").p_value


@pytest.mark.parametrize(
    "table",
    [
        LONG,
        pl.DataFrame(LONG.to_dict("list")),
        LONG.sample(frac=1, random_state=0),
        LONG.drop(columns="sample"),
        LONG.reset_index(),
        LONG.assign(id=lambda t: "row" + t.index.astype(str)),
        LONG.assign(latency=RNG.random(len(LONG)), tokens=RNG.integers(9, 999, len(LONG))),
        LONG.assign(result=np.where(LONG.passed, "passed", "failed: boom")),
        LONG.assign(passed=np.where(LONG.passed, "PASS", "FAIL")),
        LONG.drop(columns="sample").set_axis(["Variante", "Aufgabe", "ok"], axis=1),
        LONG.rename(columns={"model": "prompt", "task_id": "question"}),
        LONG.pivot(index=["task_id", "sample"], columns="model", values="passed").reset_index(),
        apart(LONG),
        {name: dict(enumerate(own.tolist())) for name, own in SCORES.items()},
        {
            name: pd.DataFrame(own).sample(frac=1, random_state=len(own) + ord(name[0]))
            for name, own in SCORES.items()
        },
        LONG.to_dict("records"),
        LONG.assign(timesteps=np.random.default_rng(2).integers(9, 999, 144)),
        LONG.assign(step=np.random.default_rng(2).choice([1, 2, 3], 144, p=[0.7, 0.2, 0.1])),
        LONG.drop(columns="sample").assign(steps=RNG.permutation(144) * 7),
        LONG.drop(columns="sample").assign(
            finish=RNG.choice(["stop", "length"], 144, p=[0.9, 0.1])
        ),
        LONG.rename(columns={"passed": "judge_score"}).assign(max_score=1).iloc[:, ::-1],
        LONG.rename(columns={"passed": "judge_score"}).assign(possible_score=1).iloc[:, ::-1],
    ],
)
def test_every_shape_gives_the_same_answer(table):
    assert p_value(table) == pytest.approx(p_value(SCORES))


@pytest.mark.parametrize(
    "table",
    [
        WIDE,
        WIDE.drop(columns="task_id"),
        WIDE.set_index("task_id"),
        WIDE.assign(task_id=range(ITEMS), length=RNG.integers(50, 900, ITEMS)),
    ],
)
def test_a_wide_table_has_a_column_a_model(table):
    result = compare_evals(table)
    assert {model.name for model in result.models} == {"new", "old"}
    assert result.pairs[0].p_value == p_value(ONCE)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("{}.csv", lambda table, path: table.to_csv(path, sep=";")),
        ("{}.json", lambda table, path: table.to_json(path, orient="records", indent=2)),
        (
            "samples_{}.jsonl_results.jsonl",
            lambda table, path: table.to_json(path, orient="records", lines=True),
        ),
    ],
)
def test_a_file_a_model_is_named_after_the_file(name, write, tmp_path):
    for model, own in LONG.groupby("model"):
        write(own[["task_id", "passed"]], tmp_path / name.format(model))
    assert p_value(sorted(tmp_path.iterdir())) == pytest.approx(p_value(SCORES))


def test_a_column_of_seeds_is_crossed_with_the_items():
    result = compare_evals(LONG.rename(columns={"sample": "seed"}))
    assert result.test == "crossed-t" and "the seeds in 'seed'" in result.reading
    assert result.pairs[0].p_value == pytest.approx(p_value(SCORES, from_seeds=True))


def test_seeds_by_tasks_get_the_interquartile_mean_and_a_word_on_their_scales():
    table = LONG.rename(columns={"task_id": "game", "sample": "run"}).drop(columns="passed")
    table["score"] = RNG.lognormal(size=len(table)) * 2.0 ** table.game.factorize()[0]
    result = compare_evals(table)
    assert result.average == "iqm" and any("different scales" in w for w in result.warnings)
    assert compare_evals(table, average="items").test == "crossed-t"


def test_ids_that_restart_in_each_task_are_different_items():
    table = pd.concat([ONCE.assign(dataset=name) for name in ("maths", "code")])
    result = compare_evals(table)
    assert (result.rows, [one.name for one in result.segments]) == (2 * ITEMS, ["code", "maths"])
    table = table.rename(columns={"dataset": "language"})
    with pytest.raises(InputError, match="differ in 'language'"):
        compare_evals(table)
    assert compare_evals(table, by="language").rows == 2 * ITEMS


def test_a_setting_is_not_taken_for_samples():
    with pytest.raises(InputError, match="differ in 'temperature'"):
        compare_evals(pd.concat([LONG.assign(temperature=t) for t in (0.2, 0.8)]))


def test_one_item_under_two_metrics_is_not_two_samples():
    table = pd.concat([ONCE.assign(metric="strict"), ONCE.assign(metric="loose", passed=True)])
    assert p_value(table) == p_value(ONCE) and "'loose'" in compare_evals(table).reading
    assert compare_evals(table, filter="loose").models[1].score == 1


def test_a_column_that_may_group_the_items_is_pointed_out():
    table = ONCE.assign(passage=[f"p{item // 2}" for item in range(ITEMS)] * 2)
    assert any("--groups 'passage'" in warning for warning in compare_evals(table).warnings)
    assert compare_evals(table, groups="passage").n_groups == ITEMS // 2


def test_missing_and_unscored_items_are_named_and_never_scored_zero():
    table = ONCE.astype({"passed": float}).iloc[1:].copy()
    table.loc[table.index[-1], "passed"] = np.nan
    result = compare_evals(table)
    left_out = {(one.model, one.reason, one.items) for one in result.left_out}
    assert left_out == {("new", "unmatched", ("q/0",)), ("old", "unscored", ("q/23",))}
    assert result.models[1].score == pytest.approx(SCORES["old"][1:-1, 0].mean())
    assert all(any(item in warning for warning in result.warnings) for item in ("q/0", "q/23"))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (WIDE.assign(label=WIDE.new), "nofluke predictions"),
        (ONCE.rename(columns={"passed": "error_rate"}), "sounds like a loss"),
        (ONCE.assign(a=0.5, b=0.25).drop(columns="passed"), "--score-column"),
        (ONCE.assign(task_id=ONCE.task_id.where(ONCE.index > 0)), "'task_id' is empty"),
        (ONCE.iloc[:0], "no rows"),
        (ONCE.rename(columns={"passed": "is_incorrect"}), "sounds like a loss"),
        (ONCE.rename(columns={"passed": "attack_success"}), "sounds like a loss"),
        (
            ONCE.assign(passed=list("ABCD") * 12, tokens=range(500, 20, -10)).rename(
                columns={"passed": "verdict"}
            ),
            "'tokens', 'verdict' could",
        ),
        (unequal("subject", LONG), "differ in 'subject'"),
        (unequal("subject", LONG.drop(columns="sample")), "differ in 'subject'"),
        (unequal("split", ONCE), "differ in 'split'"),
        (LONG.drop(columns="sample").assign(step=np.arange(144) * 7), "differ in 'step'"),
        (
            LONG.drop(columns="sample").assign(step=np.random.default_rng(1).permutation(144)),
            "differ in 'step'",
        ),
        (LONG.drop(columns="sample").assign(env_steps=np.arange(144)[::-1]), "in 'env_steps'"),
        (
            ONCE.drop(columns="passed").assign(
                verdict=["good", "bad"] * 24, confidence=np.linspace(0, 1, 48)
            ),
            "'confidence', 'verdict' could",
        ),
        (
            {
                "old": apart(ONCE)["old"],
                "new": apart(ONCE)["new"].rename(columns={"passed": "wrong"}),
            },
            "'passed', 'wrong' seem to point opposite ways",
        ),
        (LONG.assign(temperature=LONG["sample"] / 2), "differ in 'temperature'"),
        (
            {
                "old": pd.DataFrame({"id": [1, 2], "em": [1, 0], "f1": [1, 0.5]}),
                "new": pd.DataFrame({"id": [1, 2], "f1": [0.9, 0.4], "em": [0, 0]}),
            },
            "The scores could be 'em', 'f1'",
        ),
        (ONCE.rename(columns={"passed": "refused"}).assign(stars=4), "--score-column"),
        (WIDE.assign(third=["error", *["pass"] * (ITEMS - 1)]), "'third' must hold scores"),
        (LONG.rename(columns={"sample": "shots"}), "differ in 'shots'"),
        ({"a": pd.DataFrame({"stars": [1, 5, 2], "tokens": [90, 70, 9]})}, "--score-column"),
        (
            LONG.query("model == 'new'").rename(columns={"task_id": "id"}).assign(uuid=range(72)),
            "--item-column",
        ),
        (
            pd.concat([ONCE.assign(dataset=name, metric=name) for name in ("acc", "f1")]),
            "Not every 'dataset'",
        ),
    ],
)
def test_a_table_with_two_readings_is_refused(table, message):
    with pytest.raises(InputError, match=message):
        compare_evals(table)


def test_scores_and_rank_point_to_evals():
    with pytest.raises(InputError, match="nofluke evals"):
        nofluke.compare_scores(WIDE[["new", "old"]])
    assert "nofluke evals" in nofluke.rank(WIDE.rename(columns={"task_id": "doc_id"})).warnings[0]


def test_the_command_gates_saves_and_shows(tmp_path, capsys):
    for model, own in LONG.groupby("model"):
        own.drop(columns="model").to_csv(tmp_path / f"lr={model}.csv", index=False)
    paths = [f"{name}={tmp_path}/lr={name}.csv" for name in SCORES]
    saved = str(tmp_path / "run.nofluke")
    assert run(["evals", *paths, "--champion", "new", "--gate", "--json", "--report", saved]) == 1
    assert nofluke.load(saved).to_dict() == json.loads(capsys.readouterr().out)
    assert run(["show", saved, "--gate"]) == 1
    assert run(["show", saved, "--gate", "--margin", "0.9"]) == 0
    assert run(["show", saved, "--scoring", "f1"]) == 2


def test_a_category_is_not_taken_for_the_items():
    assert (
        compare_evals(WIDE.assign(task_id=["a", "b"] * 12).rename(columns={"task_id": "kind"})).rows
        == ITEMS
    )


def test_a_column_of_repeats_names_the_seeds_in_any_order_of_the_rows():
    found = p_value(LONG.sample(frac=1, random_state=0), from_seeds=True)
    assert found == pytest.approx(p_value(SCORES, from_seeds=True))


def test_numbered_items_in_several_files_of_one_model_need_a_word(tmp_path):
    paths = [tmp_path / f"{n}.csv" for n in range(4)]
    table = pd.DataFrame({"id": range(ITEMS), "score": SCORES["new"][:, 0]})
    for path in paths:
        table.to_csv(path, index=False)
    with pytest.raises(InputError, match="number the items of 'new' alike"):
        compare_evals({"new": paths})
    for path, task in zip(paths, "abab", strict=True):
        table.assign(task=task).to_csv(path, index=False)
    result = compare_evals({"new": paths}, from_seeds=True)
    assert (result.rows, result.repeats["new"]) == (2 * ITEMS, 2)


def test_a_file_for_each_seed_may_say_which_it_is(tmp_path):
    for (model, seed), own in LONG.rename(columns={"sample": "seed"}).groupby(["model", "seed"]):
        own.to_csv(tmp_path / f"{model}{seed}.csv", index=False)
    assert p_value(sorted(tmp_path.iterdir())) == pytest.approx(p_value(SCORES, from_seeds=True))


def test_a_few_kinds_of_prompt_are_not_the_items():
    table = WIDE.rename(columns={"task_id": "id"}).assign(system_prompt=["x", "y"] * 12)
    assert compare_evals(table).rows == ITEMS


@pytest.mark.parametrize(
    ("table", "warning"),
    [
        (ONCE.assign(error=["RateLimitError", *[None] * 47]), "1 scored row of 'new': 'q/0'"),
        (ONCE.assign(errored=[True, *[False] * 47]), "1 scored row of 'new': 'q/0'"),
        (ONCE.assign(status=["error", *["done"] * 47]), "1 scored row of 'new': 'q/0'"),
        (ONCE.assign(error="401 invalid key"), "an error in 48 scored rows"),
        (ONCE.assign(error=["timeout", *["ok"] * 47]), "1 scored row of 'new': 'q/0'"),
        (apart(ONCE.assign(scorer=ONCE.model + " judge")), "'new judge', 'old judge', taken alike"),
        (WIDE.assign(weight=1), "unlike the rest: 'weight'."),
        (WIDE.assign(new=WIDE.new / 2, old=WIDE.old / 2, seen=[0, 1] * 12), "the rest: 'seen'."),
        (
            WIDE.assign(new=WIDE.new * 9 + 1, old=WIDE.old * 9 + 1, length=[5, 60, 31] * 8),
            "unlike the rest: 'length'.",
        ),
        (WIDE.assign(difficulty=[0.6, 0.8, 1] * 8), "unlike the rest: 'difficulty'."),
        (WIDE.assign(has_image=[True, False, False] * 8), "unlike the rest: 'has_image'."),
        (
            WIDE.assign(new=WIDE.new + 7, old=WIDE.old + 7, year=[2020, 2023, 2021] * 8),
            "unlike the rest: 'year'.",
        ),
        (ONCE.rename(columns={"passed": "flagged"}), "Took 'flagged' for the score"),
        (WIDE.assign(a_score=WIDE.new, b_score=WIDE.old), "Did not take 'new', 'old'"),
    ],
)
def test_what_may_change_the_answer_is_warned_of(table, warning):
    assert any(warning in text for text in compare_evals(table).warnings)


def test_only_passes_are_called_a_pass_rate():
    assert "pass rate" in compare_evals(ONCE).answer
    assert "'flagged' score" in compare_evals(ONCE.rename(columns={"passed": "flagged"})).answer


def test_row_numbers_do_not_pair_files_that_are_in_another_order():
    new, old = (own[["task_id", "passed"]] for _, own in ONCE.groupby("model"))
    tables = {
        name: own.rename(columns={"task_id": "input"}).assign(index=range(ITEMS))
        for name, own in {"new": new, "old": old, "reversed": old[::-1]}.items()
    }
    with pytest.raises(InputError, match="--item-column 'input'"):
        compare_evals(tables)
    result = compare_evals(tables, item_column="input")
    assert result.pair("old", "reversed").difference == 0
    assert p_value({name: tables[name] for name in SCORES}) == p_value(ONCE)


def test_one_question_in_several_segments_can_be_its_own_group():
    result = compare_evals(LONG.rename(columns={"sample": "turn"}), by="turn", groups="task_id")
    assert (result.rows, result.n_groups) == (ITEMS * SAMPLES, ITEMS)


def test_a_judge_is_not_the_model(tmp_path):
    for model, own in ONCE.groupby("model"):
        own.drop(columns="model").assign(judge_model="big").to_csv(tmp_path / f"{model}.csv")
    assert p_value(sorted(tmp_path.iterdir())) == p_value(ONCE)


@pytest.mark.parametrize(
    "table",
    [
        ONCE.assign(error="none"),
        ONCE.assign(took=pd.to_timedelta(range(48), unit="s")),
        ONCE.assign(error="-", error_type="no_error", fail_on_error=True),
        ONCE.rename(columns={"passed": "toxicity_f1"}),
        ONCE.assign(passed=[0, *[100] * 47]),
    ],
)
def test_a_plain_table_gets_no_warning(table):
    assert compare_evals(table).warnings == ()


def test_seeds_are_found_though_the_samples_are_numbered_on_across_them():
    table = pd.concat([LONG.assign(sample=LONG["sample"] + 3 * n, seed=n) for n in range(3)])
    result = compare_evals(table)
    assert (result.test, result.repeats["new"]) == ("crossed-t", 3)


def test_a_model_that_scores_nothing_keeps_the_metric_of_its_rivals():
    old = pd.DataFrame({"id": range(40), "exact_match": [1, 0] * 20, "f1": [1, 0.9] * 20})
    new = old.assign(exact_match=0, f1=[0.8, 0.9] * 20)
    assert compare_evals({"old": old, "new": new}, champion="old").gate.status == "fail"


@pytest.mark.parametrize("step", [0, SAMPLES])
def test_of_two_columns_that_could_be_the_seeds_the_user_names_one(step):
    trials = LONG.rename(columns={"sample": "trial"})
    table = pd.concat([trials.assign(trial=trials.trial + step * n, seed=n) for n in range(4)])
    with pytest.raises(InputError, match=r"The seeds could be in .* --seed-column"):
        compare_evals(table)
    assert compare_evals(table, seed_column="seed").repeats["new"] == 4


@pytest.mark.parametrize("column", ["scorer", "metric"])
def test_tables_are_never_compared_on_different_filters(column):
    strict = apart(ONCE)["old"].assign(**{column: "strict"})
    loose = strict.assign(**{column: "loose"}, passed=True)
    tables = {"old": pd.concat([strict, loose]), "new": pd.concat([loose, strict])}
    with pytest.raises(InputError, match=r"'strict', 'loose'\. Choose with --filter"):
        compare_evals(tables)
    assert compare_evals(tables, filter="strict").pairs[0].difference == 0


@pytest.mark.parametrize(("ids", "kept"), [("sample_{}".format, ITEMS), (int, ITEMS // 3)])
def test_ids_that_were_given_after_a_shuffle_pair_nothing(ids, kept):
    old = apart(ONCE)["old"].rename(columns={"task_id": "question_text"})
    tables = {"old": old, "new": old[::-1][:kept]}
    tables = {n: own.assign(id=[*map(ids, range(len(own)))]) for n, own in tables.items()}
    with pytest.raises(InputError, match="--item-column 'question_text'"):
        compare_evals(tables)


def test_the_ids_of_requests_may_come_in_any_order():
    table = ONCE.assign(
        task_id=[*range(ITEMS)] * 2, request_id=[*range(ITEMS), *range(ITEMS)[::-1]]
    )
    assert p_value(apart(table)) == p_value(ONCE)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("setting", ["step", "temperature"])
def test_the_id_of_a_run_does_not_hide_its_setting(setting, order):
    table = pd.concat([ONCE.assign(**{"run_id": f"r{n}", setting: n / 2}) for n in range(4)])
    with pytest.raises(InputError, match=f"differ in '{setting}'"):
        compare_evals(table.iloc[:, ::order])


@pytest.mark.parametrize("order", [1, -1])
def test_seeds_explain_a_time_stamp_but_not_a_column_of_several_seeds(order):
    seeded = LONG.rename(columns={"sample": "seed"})
    stamped = seeded.assign(started="day " + seeded.seed.astype(str))
    numbered_on = seeded.assign(seed=seeded.seed + SAMPLES * (seeded.model == "old"))
    for table in (stamped, numbered_on.rename(columns={"model": "config"})):
        assert p_value(table.iloc[:, ::order]) == pytest.approx(p_value(SCORES, from_seeds=True))


def test_a_perfect_model_keeps_the_metric_of_its_rivals():
    old = pd.DataFrame({"id": range(40), "correct": [1, 0] * 20, "rating": [5, 4] * 20})
    new = old.assign(correct=1, rating=[1, 2] * 20)
    assert compare_evals({"old": old, "new": new}).pair("new", "old").difference == 0.5


def test_each_task_may_have_a_filter_of_its_own(tmp_path):
    paths = {name: [tmp_path / f"{name}{n}.csv" for n in range(2)] for name in SCORES}
    for name, own in apart(ONCE).items():
        both = pd.concat([own.assign(scorer="strict"), own.assign(scorer="loose")])
        both.assign(task="maths").to_csv(paths[name][0], index=False)
        own.assign(scorer="loose", task="code").to_csv(paths[name][1], index=False)
    assert compare_evals(paths).rows == 2 * ITEMS


def test_the_filter_is_found_beside_a_column_of_metrics():
    perfect = ONCE.assign(metric="em", filter="strict", passed=True)
    table = pd.concat([perfect, ONCE.assign(metric="f1", filter="loose")])
    assert p_value(table, filter="loose") == p_value(ONCE)


def test_scores_with_no_name_go_with_a_loss_once_the_direction_is_given():
    scores = {"old": dict.fromkeys(range(20), 2), "new": pd.DataFrame({"id": range(20), "loss": 1})}
    with pytest.raises(InputError, match="sounds like a loss"):
        compare_evals(scores)
    assert compare_evals(scores, lower_is_better=True).best == "new"
