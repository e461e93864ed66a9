"""Generated mail. Every name and address in it is made up, under reserved example domains."""

import random
import shutil
import subprocess
import warnings
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from nofluke import NoflukeWarning
from nofluke.spam import train

COMMON = "the and for you this with that from have will your our are can now today more time new"
TOPICS = {
    "ham": "meeting agenda minutes draft review patch build lunch thanks notes report budget plan "
    "question schedule team release branch tests running",
    "spam": "viagra pills pharmacy mortgage loan cash winner prize claim free offer discount "
    "guaranteed cheap click unsubscribe million credit bonus winning",
    "other": "garden tulip compost seeds spade hedge orchard harvest soil roses weeds shed",
}


def generate(kind, count, seed=0, *, topic=None, purity=0.6, start=0):
    """`purity` is the share of telling words that come from the topic, not from either class."""
    rng = random.Random(f"{kind} {seed}")
    own, mixed = TOPICS[topic or kind].split(), f"{TOPICS['ham']} {TOPICS['spam']}".split()
    messages = []
    for number in range(count):
        words = [rng.choice(own if rng.random() < purity else mixed) for _ in range(12)]
        words += rng.choices(COMMON.split(), k=10)
        rng.shuffle(words)
        site = f"{rng.choice('abcdefghijkl')}{rng.choice('mnop')}.example"
        date = format_datetime(datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=start + number))
        odd = rng.random() < (0.3 if (topic or kind) == "spam" else 0.03)
        messages.append(
            f"Received: from {'[192.0.2.7]' if odd else site} (mail.{site} [192.0.2.7])\n"
            f"\tby mx.example.org; {date}\n"
            f"From: sender@{site}\nTo: reader@example.org\nDate: {date}\n"
            f"Message-ID: <{rng.getrandbits(40):x}@{site}>\nSubject: {' '.join(words[:3])}\n\n"
            f"{' '.join(words[3:])}{' v1agra!!! http://192.0.2.9/' if odd else '.'}\n".encode()
        )
    return messages


@pytest.fixture(scope="session")
def mail():
    return generate


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A model that no test may change."""
    folder = tmp_path_factory.mktemp("spam") / "model"
    with warnings.catch_warnings():
        warnings.simplefilter("error", NoflukeWarning)
        train(generate("ham", 700), generate("spam", 300), folder, n_jobs=1)
    return folder


@pytest.fixture
def model(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "model")


@pytest.fixture(scope="session")
def contents():
    return lambda folder: {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="session")
def spam_command(command):
    def run(*arguments, stdin=b""):
        line = [command, "spam", *map(str, arguments)]
        return subprocess.run(line, input=stdin, capture_output=True)

    return run


@pytest.fixture(scope="session")
def write_mbox():
    def write(path, messages):
        start = b"From sender@example.com Mon Jan  1 00:00:00 2024\n"
        path.write_bytes(b"".join(start + raw + b"\n" for raw in messages))
        return path

    return write
