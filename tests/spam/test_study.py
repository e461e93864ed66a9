import json
import re

import numpy as np
import pytest

from nofluke import InputError
from nofluke.report.plots import IntervalRow
from nofluke.spam import SpamFilter, study, train
from nofluke.spam.runtime.features import choose_features
from nofluke.spam.studying.corpus import Corpus
from nofluke.spam.studying.tags import KindRules
from nofluke.spam.studying.variants import variants_of
from nofluke.spam.studying.view import _margin_caption
from nofluke.stats.clusters import design_effect

pytestmark = pytest.mark.filterwarnings("ignore::nofluke.NoflukeWarning")
QUICK = {"n_jobs": 1, "progress": False}


@pytest.fixture(scope="module")
def drifting(mail):
    """The latest third of the spam is about gardens."""
    spam = mail("spam", 100) + mail("spam", 50, topic="other", purity=1, start=100)
    kinds = {"garden": ["tulip", "compost", "seeds"], "money": ["loan"]}
    return study(mail("ham", 150), spam, kinds=kinds, **QUICK)


def test_drift_is_measured_and_warned_of(drifting):
    trials = {trial.split: trial for trial in drifting.trials}
    assert list(trials) == ["random", "later", "new senders"]
    assert trials["random"].recall.value > trials["later"].recall.value + 0.3
    assert any("later mail disagrees" in warning for warning in drifting.warnings)
    assert drifting.answer.startswith("On later mail")


def test_mistakes_are_tallied_by_the_users_kinds(drifting):
    missed = [one for one in drifting.mistakes if one.spam]
    assert drifting.missed_spam.count == len(missed)
    counts = {tag.tag: tag.count for tag in drifting.missed_spam.tags}
    assert counts["garden"] == sum(one.kind == "garden" for one in missed) > len(missed) / 2


def test_each_variant_has_a_verdict_and_both_costs(drifting):
    assert drifting.ablation.pair("without words").difference < 0
    names = {variant.name for variant in drifting.ablation.models}
    assert {"stemming", "without routing", "without misspelling"} <= names
    assert "without html" not in names
    assert drifting.ablation.models[0].test_score == drifting.trials[1].roc_auc.value
    recalls = [one.recall for one in drifting.trade_offs if one.max_fpr]
    assert recalls == sorted(recalls)


def test_the_report_is_written(drifting, tmp_path):
    json.dumps(drifting.to_dict(), allow_nan=False)
    drifting.save(tmp_path / "study.html")
    page = (tmp_path / "study.html").read_text()
    assert all(title in page for title in ("Learning curve", "Precision and recall", "by kind"))
    assert max(map(len, repr(drifting).splitlines())) <= 80


def test_steady_mail_gets_no_warning_of_drift(mail):
    result = study(mail("ham", 90, purity=1), mail("spam", 90, purity=1), **QUICK)
    assert not any("disagrees" in warning for warning in result.warnings)
    assert "Spam that got through: none." in repr(result)
    assert "loses 0 of 30 good messages (0.00%, perhaps up to 11.35%)" in result.answer
    assert re.search(r"to tell 'without \w+'", " ".join(repr(result).split()))


def test_the_study_shows_units_and_speaks_of_mail(drifting):
    text = " ".join(repr(drifting).split())
    assert "within 0.02 points, which is the margin of 0.0002 in ROC AUC" in text
    assert f"as it is {1 - drifting.ablation.models[0].score:.3%}" in text
    assert "twice the mail" in text
    assert not re.search(r"\brows\b", text)


def test_the_caption_mentions_a_band_only_if_it_can_be_seen():
    drawn = [IntervalRow("stemming", 1.0, (-2.0, 8.0))]
    assert "band" not in _margin_caption(drawn, 0.02)
    assert "band" in _margin_caption(drawn, 0.5)


def test_texts_without_dates_are_tested_at_random(mail):
    ham, spam = ([raw.split(b"\n\n")[1] for raw in mail(kind, 45)] for kind in ("ham", "spam"))
    result = study(ham, spam, **QUICK)
    assert [trial.split for trial in result.trials] == [result.tested_on] == ["random"]
    assert any("date" in warning for warning in result.warnings)
    with pytest.raises(InputError, match="at least 30"):
        study(ham[:20], spam)
    with pytest.raises(InputError, match="45 messages given as both"):
        study(ham, ham)


@pytest.mark.parametrize(
    "options", [{}, {"stem": True}, {"without": "words"}, {"without": "misspelling"}]
)
def test_a_variant_is_the_filter_that_train_would_make(mail, tmp_path, options):
    ham, spam = mail("ham", 40), mail("spam", 40)
    train(ham, spam, tmp_path, vocabulary=30, **options)
    corpus = Corpus.read(ham, spam, KindRules(None), n_jobs=1)
    features = choose_features(options.get("without", ()), options.get("stem", False))
    scores = corpus.model(features, 30).fit(corpus.X, corpus.spam).decision_function(corpus.X)
    expected = sorted(map(SpamFilter(tmp_path).score, ham + spam))
    np.testing.assert_allclose(sorted(scores), expected, atol=1e-3)


def test_each_variant_names_the_flag_that_trains_it(mail):
    corpus = Corpus.read(mail("ham", 40), mail("spam", 40), KindRules(None), n_jobs=1)
    variants = variants_of(corpus, choose_features("links", stem=True), 10)
    flags = {variant.name: variant.how_to_train for variant in variants}
    assert flags["without words"] == "with --without words"
    assert flags["with links"] == "with links taken out of --without"
    assert flags["no stemming"] == "without --stem"
    assert flags["2,000 words"] == "with --vocabulary 2000"


def test_the_advice_names_the_change_that_helps(mail):
    result = study(
        mail("ham", 60, purity=1),
        mail("spam", 60, purity=1),
        without="words",
        vocabulary=2,
        **QUICK,
    )
    assert "most: 2,000 words, so train with --vocabulary 2000." in result.answer


def test_numpy_numbers_are_options(mail):
    ham, spam = mail("ham", 30), mail("spam", 30)
    plain = {"vocabulary": 50, "random_state": 3, "n_jobs": 1, "max_fpr": 0.125, "margin": 0.0625}
    typed = {key: np.float32(v) if v < 1 else np.int32(v) for key, v in plain.items()}
    expected, result = (study(ham, spam, progress=False, **options) for options in (plain, typed))
    assert result.answer == expected.answer
    assert result.ablation.pairs == expected.ablation.pairs
    assert json.loads(json.dumps(result.to_dict()))["max_fpr"] == 0.125


def test_copies_from_one_sender_count_once():
    hits = np.repeat([True, False, False, False], 10)
    assert design_effect(hits, np.repeat(np.arange(4), 10)) == pytest.approx(10)
    assert design_effect(hits, np.arange(40)) == pytest.approx(1)


def test_kinds(tmp_path):
    assert KindRules(None).kind_of("Please VERIFY your account!") == "phishing"
    (tmp_path / "kinds.toml").write_text('invoice = ["发票"]\npets = ["cat"]', encoding="utf-8")
    rules = KindRules(tmp_path / "kinds.toml")
    assert [rules.kind_of(text) for text in ("代开发票", "a cat", "catalogue")] == [
        *("invoice", "pets", "other")
    ]
    for bad in ({}, {"money": "loan"}, {"money": ["$"]}, tmp_path / "absent"):
        with pytest.raises(InputError, match="kind"):
            KindRules(bad)
