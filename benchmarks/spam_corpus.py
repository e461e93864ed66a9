"""The corpus and the splits that the spam benchmarks share."""

import hashlib
from pathlib import Path

import numpy as np

from nofluke.spam import parse_message, read_mail
from nofluke.spam.runtime.mail.dates import arrival


def read_corpus(path):
    """Raw messages and labels, from a folder or an archive that has ham/ and spam/ folders."""
    raws, labels = [], []
    for source, raw in read_mail(path):
        folder = Path(source).parent.name
        if "ham" in folder or "spam" in folder:
            raws.append(raw)
            labels.append("ham" not in folder)
    if len(set(labels)) < 2:
        raise SystemExit(f"{path} needs messages in folders named ham and spam.")
    return raws, np.array(labels)


def reported_splits(raws, spam):
    """The held-out third, by the hash of each message and by its age within its class."""
    hashes = np.array([int(hashlib.sha1(raw).hexdigest(), 16) % 3 for raw in raws])
    arrived = np.array([arrival(parse_message(raw).headers) or 0 for raw in raws])
    later = np.zeros(len(raws), dtype=bool)
    for rows in (np.flatnonzero(spam), np.flatnonzero(~spam)):
        later[rows[np.argsort(arrived[rows], kind="stable")[len(rows) * 2 // 3 :]]] = True
    return {"random": hashes == 0, "later": later}
