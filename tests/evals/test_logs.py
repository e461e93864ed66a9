"""Logs in the layouts of lm-evaluation-harness, and those that the real Inspect writes."""

import io
import json
import os
import shutil
import subprocess
import sys
import tracemalloc
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nofluke import InputError, compare_evals
from nofluke.tables import json_stream

pytestmark = pytest.mark.filterwarnings("ignore::nofluke.NoflukeWarning")
MONDAY, TUESDAY = "2025-03-03T10-00-00.123456", "2025-03-04T10-00-00.123456"


def samples(right, *, filters=("strict", "loose"), named=True, prompt=""):
    """Six items, of which the first `right` pass the first filter, and all pass the second."""
    return [
        {"doc_id": n, "doc": {"question": f"{n} + 1?", "passage": n // 2}, "resps": [[prompt]]}
        | ({"filter": name, "metrics": ["acc", "acc_norm"]} if named else {})
        | {"acc": float(n < right or name != filters[0]), "acc_norm": 0.0}
        for name in filters
        for n in range(6)
    ]


def write_run(folder, model, time, right, tasks=("sums",), **options):
    folder.mkdir(parents=True, exist_ok=True)
    results = {"results": {}, "versions": {}, "model_name": model}
    (folder / f"results_{time}.json").write_text(json.dumps(results))
    for task in tasks:
        lines = map(json.dumps, samples(right, **options))
        (folder / f"samples_{task}_{time}.jsonl").write_text("\n".join(lines))
    return folder


def scores(*arguments, **options):
    return {m.name: round(6 * m.score, 6) for m in compare_evals(*arguments, **options).models}


class TestLmEval:
    @pytest.fixture
    def out(self, tmp_path):
        for model, right in (("big", 5), ("small", 2)):
            write_run(tmp_path / model, model, MONDAY, right, tasks=("sums", "sums_hard"))
        return tmp_path

    def test_a_folder_its_files_and_its_results_read_alike(self, out):
        for paths in (out, sorted(out.rglob("samples_*")), sorted(out.rglob("results_*"))):
            result = compare_evals(paths)
            assert scores(paths) == {"big": 5, "small": 2}
            assert (result.rows, [s.name for s in result.segments]) == (12, ["sums", "sums_hard"])

    def test_the_filter_and_the_metric_are_stated_and_can_be_chosen(self, out):
        reading = compare_evals(out).reading
        assert "--filter also takes 'loose'" in reading and "'acc_norm'" in reading
        assert scores(out, filter="loose") == {"big": 6, "small": 6}
        assert scores(out, score_column="acc_norm") == {"big": 0, "small": 0}
        with pytest.raises(InputError, match="no metric 'f1'"):
            compare_evals(out, score_column="f1")

    def test_a_field_of_the_documents_can_group_them(self, out):
        assert compare_evals(out, groups="passage").n_groups == 3
        assert compare_evals(out, groups="task").n_groups == 2

    def test_of_several_runs_the_latest_is_used_unless_told(self, out):
        write_run(out / "small", "small", TUESDAY, 4, tasks=("sums", "sums_hard"))
        assert scores(out)["small"] == 4 and TUESDAY in compare_evals(out).warnings[0]
        assert scores(out, run="03-03")["small"] == 2
        assert scores(out, from_seeds=True)["small"] == 3
        assert compare_evals(out, from_seeds=True).repeats == {"big": 1, "small": 2}
        assert scores(out / "small") == {f"small ({TUESDAY[:19]})": 4, f"small ({MONDAY[:19]})": 2}

    def test_one_model_in_two_folders_is_two_systems(self, tmp_path):
        folders = [write_run(tmp_path / f"p{n}", "same", MONDAY, n) for n in (1, 3)]
        assert scores(folders) == {str(folders[0]): 1, str(folders[1]): 3}

    def test_the_old_layout_is_an_indented_array_with_unnamed_filters(self, tmp_path):
        for model, right in (("big", 5), ("small", 2)):
            (folder := tmp_path / model).mkdir()
            configs = {"my_sums": {"filter_list": [{"name": "strict"}, {"name": "loose"}]}}
            results = {"configs": configs, "config": {"model_args": f"pretrained={model},x=1"}}
            (folder / "results.json").write_text(json.dumps(results))
            text = json.dumps(samples(right, named=False), indent=2)
            (folder / f"pretrained__{model},x__1_my_sums.jsonl").write_text(text)
        assert scores(tmp_path) == {"big": 5, "small": 2}
        assert scores(tmp_path, filter="loose") == {"big": 6, "small": 6}

    def test_other_questions_under_the_same_ids_are_noticed(self, tmp_path):
        old, new = tmp_path / "old.jsonl", tmp_path / "new.jsonl"
        old.write_text(text := "\n".join(map(json.dumps, samples(3))))
        new.write_text(text.replace("0 + 1", "0 + 2"))
        assert "1 item differs" in compare_evals([old, new]).warnings[0]
        new.write_text(text.replace("+ 1", "+ 2"))
        with pytest.raises(InputError, match="different benchmarks"):
            compare_evals([old, new])
        with pytest.raises(InputError, match="do not tell their tasks"):
            compare_evals({"model": [old, new]})

    def test_a_metric_of_the_whole_corpus_is_refused(self, tmp_path):
        lines = (json.dumps({"doc_id": n, "resps": [], "bleu": ["a", "b"]}) for n in range(3))
        (path := tmp_path / "run.jsonl").write_text("\n".join(lines))
        with pytest.raises(InputError, match="not one number an item"):
            compare_evals(path)

    @staticmethod
    def declaring(folder, values, **entry):
        """A task for each entry's metric, with what version 0.4 of the harness writes of it."""
        folder.mkdir(exist_ok=True)
        metric, results = entry["metric"], folder / f"results_{MONDAY}.json"
        known = json.loads(results.read_text()) if results.exists() else {"configs": {}}
        known["configs"][metric] = {"metric_list": [entry]}
        results.write_text(json.dumps(known))
        lines = (json.dumps({"doc_id": n, "resps": [], metric: v}) for n, v in enumerate(values))
        (folder / f"samples_{metric}_{MONDAY}.jsonl").write_text("\n".join(lines))
        return folder

    def test_the_direction_that_a_task_declares_is_kept(self, tmp_path):
        entry = {"metric": "pct_stereotype", "higher_is_better": False}
        runs = {n: self.declaring(tmp_path / n, [v] * 9, **entry) for n, v in (("a", 1), ("b", 0))}
        result = compare_evals(runs, champion="b")
        assert (result.gate.status, result.scoring) == ("fail", "neg_pct_stereotype")
        assert result.rescore(margin=0.01).gate.status == "fail"
        opposite = compare_evals(runs, higher_is_better=True)
        assert opposite.best == "a" and "say that lower is better" in opposite.warnings[0]
        bare = shutil.copy(next(runs["a"].glob("samples_*")), tmp_path)
        assert compare_evals({"a": bare, "b": runs["b"]}).best == "b"
        for folder in runs.values():
            self.declaring(folder, [1] * 9, metric="acc", higher_is_better=True)
        with pytest.raises(InputError, match="do not all point the same way"):
            compare_evals(runs)

    def test_a_perplexity_is_logged_as_log_likelihoods(self, tmp_path):
        entry = {"metric": "perplexity", "aggregation": "perplexity", "higher_is_better": False}
        values = {"sure": [-0.1, -0.3], "lost": [-2.0, -3.0]}
        result = compare_evals(
            {n: self.declaring(tmp_path / n, values[n], **entry) for n in values}
        )
        assert (result.best, result.scoring) == ("sure", "neg_log_perplexity")
        assert result.models[0].score == pytest.approx(-0.2)

    def test_an_aggregation_that_is_no_mean_is_pointed_out(self, tmp_path):
        folder = self.declaring(tmp_path, [0, 1, 1], metric="acc", aggregation="median")
        assert "in a way of its own" in compare_evals(folder).warnings[0]

    def test_a_file_that_is_cut_off_is_named(self, out):
        path = next(out.rglob("samples_*"))
        path.write_text(path.read_text()[:-9])
        with pytest.raises(InputError, match=f"{path.name}' is cut off"):
            compare_evals(out)

    def test_transcripts_are_not_held_in_memory(self, tmp_path):
        write_run(tmp_path, "big", MONDAY, 3, filters=list("abcdefghij"), prompt="x" * 500_000)
        compare_evals(tmp_path)
        tracemalloc.start()
        compare_evals(tmp_path)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < next(tmp_path.glob("samples_*")).stat().st_size / 5


@pytest.fixture(scope="module")
def logs(inspect_ai, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inspect")
    script = Path(__file__).with_name("write_inspect_logs.py")
    home = os.environ | {"XDG_DATA_HOME": str(folder), "XDG_CACHE_HOME": str(folder)}
    subprocess.run([sys.executable, script, folder], check=True, cwd=folder, env=home)
    return folder


class TestInspect:
    @pytest.mark.parametrize("form", ["eval", "json"])
    def test_scores_equal_inspects_own(self, logs, form):
        wanted = json.loads((logs / "wanted.json").read_text())
        for metric, score in wanted.items():
            result = compare_evals(logs / form / "strong", score_column=metric)
            assert result.models[0].score == pytest.approx(score)
            assert (result.rows, *result.repeats.values()) == (6, 2)

    @pytest.mark.parametrize("form", ["eval", "json"])
    def test_errored_and_unscored_samples_are_named(self, logs, form):
        result = compare_evals({name: logs / form / name for name in ("strong", "weak")})
        assert [(one.model, one.reason, one.items) for one in result.left_out] == [
            ("weak", "unscored", ("q5",))
        ]
        assert (result.rows, result.flips[0].lost) == (5, ("q2", "q3"))
        assert compare_evals(logs / form / "weak", score_column="letters").rows == 4

    def test_metadata_can_make_segments(self, logs):
        result = compare_evals(logs / "eval", by="kind")
        assert [one.name for one in result.segments] == ["even", "odd"]

    @pytest.mark.parametrize("form", ["eval", "json"])
    def test_long_metadata_is_read_whole(self, logs, form):
        assert compare_evals(logs / form / "strong", groups="passage").n_groups == 3

    @pytest.mark.parametrize("form", ["eval", "json"])
    def test_a_sample_that_errored_is_no_wrong_answer_even_if_it_was_scored(self, logs, form):
        result = compare_evals(logs / f"{form}-scored-on-error")
        assert (result.rows, result.left_out[0].items) == (5, ("q5",))
        assert result.models[0].score == 1

    def test_an_archive_obeys_the_size_limit(self, logs):
        (path,) = (logs / "eval" / "strong").glob("*.eval")
        with pytest.raises(InputError, match="--max-megabytes"):
            compare_evals(path, max_megabytes=1.1 * path.stat().st_size / 1e6)


def write_archive(path, values, **about):
    """As a run that was killed leaves it: deflated, with neither header nor summaries."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "_journal/start.json", json.dumps({"eval": {"model": "m", "task": "t", **about}})
        )
        for n, value in enumerate(values):
            sample = {"id": n, "epoch": 1, "scores": value and {"judge": {"value": value}}}
            sample["target"] = str(about)
            archive.writestr(f"samples/{n}_epoch_1.json", json.dumps(sample))
    return path


def test_an_unfinished_archive_is_read_with_a_warning(tmp_path):
    result = compare_evals(write_archive(tmp_path / "run.eval", "CPINCC"))
    assert result.models[0].score == pytest.approx(3.5 / 6)
    assert "did not finish" in result.warnings[0]


@pytest.mark.parametrize(("values", "message"), [("ABC", "has 'A'"), ([None] * 3, "no score")])
def test_an_archive_without_known_grades_is_refused(values, message, tmp_path):
    with pytest.raises(InputError, match=message):
        compare_evals(write_archive(tmp_path / "run.eval", values))


def test_one_task_with_other_arguments_and_items_is_another_task(tmp_path):
    for subject in ("law", "maths"):
        write_archive(tmp_path / f"{subject}.eval", "CIC", task_args={"subject": subject})
    write_archive(tmp_path / "unscored.eval", [None])
    result = compare_evals(tmp_path)
    assert result.rows == 6 and "'unscored.eval', with no scores" in result.warnings[0]


def test_a_damaged_archive_is_named(tmp_path):
    path = write_archive(tmp_path / "run.eval", "CCC")
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(InputError, match="cut off or damaged"):
        compare_evals(path)


JSON = st.recursive(
    st.none() | st.booleans() | st.floats(allow_nan=False) | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(JSON), st.integers(1, 9), st.sampled_from([None, 1]))
def test_a_stream_gives_the_same_values_however_it_is_cut(values, chunk, indent):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_stream, "_CHUNK", chunk)
        stream = json_stream.JsonStream(io.StringIO(json.dumps(values, indent=indent)))
        assert list(stream.records()) == values
