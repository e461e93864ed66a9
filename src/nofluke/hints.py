"""What a name suggests. These are all the lists of names; a table's structure comes first."""

import re
from collections.abc import Collection, Mapping
from typing import Literal, TypeVar

Role = Literal["data set", "fold", "repeat", "seed", "row", "step", "setting", "model", "metric"]
REPLICATES: tuple[Role, ...] = ("fold", "repeat", "seed")
_Meaning = TypeVar("_Meaning")

_ROLES: dict[Role, str] = {
    "data set": "datasets?|tasks?|problem|benchmark|game|env(ironment)?|数据集|資料集",
    "fold": "k?folds?|splits?|resample|折数?",
    "repeat": "repeats?|repetition|replicate|rep|round|iter(ation)?",
    "seed": "seeds?|randomstate|runs?|trial|(随机)?种子",
    "row": "id|index|row|no|unnamed|序号",
    "step": "(time)?steps?|epochs?|checkpoint",
    "setting": "exp(eriment)?|config(uration)?|setting|condition",
    "model": "model|algo(rithm)?|method|classifier|estimator|learner|agent|模型",
    "metric": "metric|measure|scoring|指标",
}
_COUNTING = {"id", "name", "no", "nr", "num", "number", "index", "idx"}
_LOSSES = (
    "n?r?msl?e(c|cv|p)?|rmsd|sse|[sw]?map?e|mase|medae|(m?log)?loss(es)?|m?err(ors?)?|brier|deviance"
    "|perplexity|ppl|nll|bp[bc]|crossentropy|(mm)?ce|[wce]er|ece|crps|fid|f[pn]r|[ab]ic|regret|cost"
    "|misclass.*|pinball|hamming|divergence|distance|(run|wall)?time|latency|duration|elapsed"
    "|seconds|ms|↓|.*(fehler|verlust)|erreur|perte|.*(误差|损失|错误率|耗时)"
)
_GAINS = (
    "acc(uracy)?|(roc|pr)?auc|auroc|auprc|f1|precision|recall|sensitivity|specificity|r2|r²"
    "|rsq(uared)?|mcc|kappa|bleu|rouge[12l]?|m?iou|dice|ndcg|map|mrr|reward|↑|.*(准确率|召回率)"
)
_COUNTS = "n|num|count|size|rows|samples|support|features|param(eter)?s"
_SPREADS = "std(ev|err)?|sd|sem?|var|ci|min|max"
_AVERAGES = "mean|avg|average|median"
TOTAL_WORDS = r"(?:grand )?totals?|totale|sum|summe|gesamt|合\s*[计計]|[总總]\s*[计計和]|総計"
MEAN_WORDS = r"mean|average|avg|mittelwert|moyenne|promedio|平均值?|均值"
SUMMARY_WORDS = (
    rf"{TOTAL_WORDS}|{MEAN_WORDS}|subtotal|overall|median|s\.?d|st\.? ?dev|std|deviation|s\.?e\.?m?"
    r"|var|variance|min|minimum|max|maximum|n|count|[标標][准準][差误誤]"
)
_SUMMARY = re.compile(rf"(?i)({MEAN_WORDS}|median|std|sd)\.?([ _](rank|score))?")
_SUBJECTS = (
    "(id|subj|subject|participant|patient|person|user|animal|mouse|rat|chick|student|pupil|rater"
    "|individual|customer|respondent|seed|fold)s?|.*(编号|受试者|被试).*"
)
_QUESTIONS = "doc|item|example|question|q|qid|problem|instance|query|case|testcase|task|prompt"
_INPUTS = "question|prompt|input|query|problem|instruction"
_IDS = "id|uid|uuid|key|sample|index|idx|row|unnamed|no"
_SCORES = (
    "scores?|correct(ness)?|pass(ed|es)?\\d*|success|solved|resolved|grade|rating|match|em|return"
)
_FAILURES = "fail.*|incorrect|wrong|hallucinat.*|toxic.*|unsafe|harmful|jailbr.*|attack.*"
_SAMPLES = ("sample", "epoch", "attempt", "completion", "generation", "rollout", "draw")
_FILTERS = ("filter", "scorer")
_TRUTHS = "labels?|target|truth|gold|answer|reference|actual|true|y"
_PARTS = {"train": "train(ing)?", "test": "test|val(id(ation)?)?|dev|holdout"}


def words(name: str) -> list[str]:
    """'valLoss' and 'Val loss (↓)' start with the same two words."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})|(?=[↑↓])", " ", name)
    spaced = re.sub(r"(?<=\d)(?=loss|err|acc)|(?<=mse|mae|oss)(?=\d)", " ", spaced.casefold())
    joined = re.sub(r"(data|random|cross)[\W_](?=set|state|entropy)", r"\1", spaced)
    parted = re.sub(r"\b(train|val|test)(?=loss|err|acc|r?m[as]e)", r"\1 ", joined)
    return re.findall(r"[^\W_]+|[↑↓]", parted)


def _match(word: str, patterns: Mapping[_Meaning, str]) -> _Meaning | None:
    return next((meaning for meaning, of in patterns.items() if re.fullmatch(of, word)), None)


def _stem(name: str) -> list[str]:
    """'outer fold' for 'outer_fold_id' and for 'Outer fold 3'."""
    found = words(re.sub(r"\d+", " ", name))
    return found[:-1] if len(found) > 1 and found[-1] in _COUNTING else found


def role_of(name: str) -> Role | None:
    """What the last word says of a column that is known to be no model."""
    stem = _stem(name)
    return _match(stem[-1], _ROLES) if stem else "row" if name in ("", "#") else None


def names_rows(name: str) -> bool:
    """Whether the whole name is that of a key, as 'fold' is and 'best_run' or 'run2' may not be."""
    stem = [word for word in _stem(name) if word not in ("cv", "random")]
    numbered = bool(re.search(r"\d", name)) and stem not in (["unnamed"], ["index"])
    return len(stem) <= 1 and not numbered and role_of(name) not in (None, "model", "metric")


def is_id(name: str) -> bool:
    return words(name)[-1:] == ["id"]


def names_questions(name: str) -> bool:
    """Whether it names the items of a benchmark, as 'doc_id' and 'question' do.

    A bare 'task' or 'prompt' more often holds a few kinds of them.
    """
    stem = _stem(name)
    is_kind = words(name) in (["task"], ["prompt"])
    return bool(stem) and not is_kind and bool(re.fullmatch(_QUESTIONS, stem[-1]))


def names_inputs(name: str) -> bool:
    """Whether it holds what the model was asked, as 'question_text' does."""
    return any(re.fullmatch(_INPUTS, word) for word in words(name))


def names_only_questions(name: str) -> bool:
    """Whether it could not also name a data set, as 'task_id', 'case' and 'instance' could."""
    return any(word in ("doc", "item", "example", "question", "qid") for word in _stem(name)[-1:])


def names_items(name: str) -> bool:
    """Whether it may name them, if only as 'id' or 'index'."""
    stem = _stem(name)
    return names_questions(name) or (len(stem) == 1 and bool(re.fullmatch(_IDS, stem[0])))


def counts_rows(name: str) -> bool:
    return role_of(name) == "row" and not is_id(name)


def names_tasks(name: str) -> bool:
    return role_of(name) == "data set" and not names_questions(name)


def names_models(name: str) -> bool:
    stem = _stem(name)
    if {"judge", "grader", "scorer"} & set(stem):
        return False
    return role_of(name) == "model" or stem in (["system"], ["checkpoint"], ["variant"], ["llm"])


def names_repeats(name: str) -> bool:
    """Whether the whole name is that of a seed, or of the samples of one item."""
    stem = [word for word in _stem(name) if word != "random"]
    if re.search(r"\d", name) or len(stem) != 1:
        return False
    return role_of(name) in REPLICATES or stem[0] in _SAMPLES


def names_runs(name: str) -> bool:
    """Whether it tells runs apart, which may differ in more than their seed."""
    return role_of(name) == "seed" and _stem(name)[-1] in ("run", "runs", "trial")


def names_training_step(name: str) -> bool:
    """As 'global_step' does. 'steps' and 'final_step' may be the length of an episode."""
    return bool(re.fullmatch("(global|train(ing)?|time)?step|checkpoint", "".join(words(name))))


def names_filters(name: str) -> bool:
    return len(stem := _stem(name)) == 1 and (role_of(name) == "metric" or stem[0] in _FILTERS)


def names_scores(name: str) -> bool:
    found = words(name) or [""]
    return bool(metric_of(name) or found[0] == "score" or re.fullmatch(_SCORES, found[-1]))


def names_just_scores(name: str) -> bool:
    """As 'is_correct' and 'exact_match' do, but not 'gpt_correct', which names a model too."""
    rest = [word for word in words(name) if word not in ("is", "exact", "norm", "final", "value")]
    return len(rest) == 1 and names_scores(rest[0])


def names_failures(name: str) -> bool:
    """Whether an item's score of this name is a loss, or marks what went wrong."""
    if metric_of(name):
        return is_loss(name)
    return any(re.fullmatch(_FAILURES, word) for word in words(name))


def names_errors(name: str) -> bool:
    """Whether a column says that a run broke. 'fail_on_error' is a setting."""
    found = [] if "on" in words(name) else words(name)
    return any(re.fullmatch("err(ors?|ored)?|exception|traceback", word) for word in found)


def names_a_property(name: str) -> bool:
    """As 'has_image' does, but not 'is_correct'."""
    return words(name)[:1] in (["is"], ["has"]) and not names_scores(name)


def names_truth(name: str) -> bool:
    return all(re.fullmatch(f"{_TRUTHS}|ground", word) for word in words(name) or ["?"])


def names_subjects(name: str) -> bool:
    """Whether it tells who or what was measured."""
    return any(re.fullmatch(_SUBJECTS, word) for word in words(re.sub(r"\d+", " ", name)))


def is_count(name: str) -> bool:
    return any(re.fullmatch(_COUNTS, word) for word in words(name))


def metric_of(name: str) -> str | None:
    """The word that says what is measured: the last metric, as in 'error_detection_f1'.

    In 'loss_dice' and 'time_to_accuracy' that only says which loss or time it is.
    """
    found = words(name)
    metrics = [i for i, word in enumerate(found) if re.fullmatch(f"{_GAINS}|{_LOSSES}", word)]
    if not metrics:
        return None
    first, last = metrics[0], metrics[-1]
    is_kind = found[first:last] == ["loss"] and all(map(part_of, found[:first]))
    return found[first if is_kind or {"to", "per", "at"} & set(found[first:last]) else last]


def is_loss(name: str) -> bool:
    """Whether lower is better. scikit-learn's neg_ and D² scores are losses turned round."""
    turned = {"neg", "d2"} & set(words(name))
    if turned or (metric := metric_of(name)) is None:
        return False
    is_complement = re.search(rf"(?i)(^|[\s(/])1(00)?\s*[-−]\s*{re.escape(metric)}", name)
    return bool(re.fullmatch(_GAINS, metric)) == bool(is_complement)


def part_of(name: str) -> str | None:
    """'train' or 'test', if the name tells which rows were scored."""
    return next(filter(None, (_match(word, _PARTS) for word in words(name))), None)


def are_metrics(names: Collection[str]) -> bool:
    return 2 * sum(metric_of(name) is not None for name in names) > len(names)


def is_summary(name: str) -> bool:
    return bool(_SUMMARY.fullmatch(name))


def is_spread(name: str) -> bool:
    return any(re.fullmatch(_SPREADS, word) for word in words(name))


def subject_of(name: str) -> list[str]:
    """What 'forest_mean' and 'forest std' have in common."""
    return [word for word in words(name) if not re.fullmatch(f"{_SPREADS}|{_AVERAGES}", word)]
