"""The evidence for the filter's defaults, from mail that no reported test set holds.

python benchmarks/spam_choices.py CORPUS
"""

import argparse
import warnings

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import ComplementNB
from spam_corpus import read_corpus, reported_splits

import nofluke
from nofluke.spam.runtime.features import Features
from nofluke.spam.settings import MARGIN, VOCABULARY
from nofluke.spam.studying.corpus import Corpus
from nofluke.spam.studying.tags import KindRules
from nofluke.spam.studying.trials import arrivals
from nofluke.spam.studying.variants import variants_of


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", help="a folder or archive with ham/ and spam/ folders")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    warnings.simplefilter("ignore", nofluke.NoflukeWarning)

    raws, labels = read_corpus(options.corpus)
    free = ~np.any(list(reported_splits(raws, labels).values()), axis=0)
    ham, spam = ([raws[i] for i in np.flatnonzero(free & kind)] for kind in (~labels, labels))
    corpus = Corpus.read(ham, spam, KindRules(None), options.jobs)
    model = corpus.model(Features(), VOCABULARY)
    variants = {
        one.name: corpus.model(one.features, one.vocabulary)
        for one in variants_of(corpus, Features(), VOCABULARY)
    }
    variants |= {
        "C=0.3": {"svm__C": 0.3},
        "C=1": {"svm__C": 1},
        "C=30": {"svm__C": 30},
        "logistic regression": {"svm": LogisticRegression(C=30, class_weight="balanced")},
        "naive Bayes": {"svm": ComplementNB(alpha=0.01)},
    }
    # Ranks within each class, so that every period has both.
    age = np.empty(len(corpus.spam))
    for kind in (corpus.spam, ~corpus.spam):
        age[kind] = arrivals(corpus)[kind].argsort().argsort() / kind.sum()
    designs = {
        "at random": {"repeats": 2},
        "by sender": {"repeats": 2, "groups": [sample.sender for sample in corpus.mail.samples]},
        "forward in time": {"time": age},
    }
    shared = {"variants": variants, "scoring": "roc_auc", "margin": MARGIN, "n_jobs": options.jobs}
    results = [
        nofluke.ablate(model, corpus.X, corpus.spam, **shared, **design)
        for design in designs.values()
    ]
    print(f"(1-AUC)% on {len(corpus.spam):,} messages\n")
    print("| Filter |", " | ".join(designs), "|\n" + "|---" * 4 + "|")
    for scores in zip(*(result.models for result in results), strict=True):
        name, cells = scores[0].name, []
        for result, score in zip(results, scores, strict=True):
            verdict = "" if name == "base" else f" {result.pair(name).verdict}"
            cells.append(f"{100 * (1 - score.score):.3f}{verdict}")
        print(f"| {name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
