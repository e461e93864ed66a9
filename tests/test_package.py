import dataclasses
import importlib.metadata
import inspect
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import nofluke
from nofluke import results
from nofluke.cli.app import _COMMANDS

RESULTS = [name for name, _ in inspect.getmembers(results, inspect.isclass)]


def test_every_public_name_loads_and_is_documented():
    for name in nofluke.__all__:
        assert getattr(nofluke, name).__doc__, name


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError):
        _ = nofluke.compar


def test_the_version_is_the_installed_one():
    assert nofluke.__version__ == importlib.metadata.version("nofluke")


def test_importing_and_every_help_page_load_nothing_heavy():
    pages = [["--help"], *([name, "--help"] for name, _, _ in _COMMANDS)]
    script = (
        "import sys, nofluke; from nofluke.cli.app import run\n"
        f"assert not any(run(page) for page in {pages})\n"
        "sys.exit(str({'sklearn', 'scipy', 'polars', 'matplotlib'} & set(sys.modules) or '') or 0)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "--target" in done.stdout


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_class_lists_its_attributes(name):
    kind = getattr(results, name)
    listed = re.findall(r"(?m)^\w[\w, ]*", inspect.getdoc(kind).partition("Attributes\n")[2])
    public = {field.name for field in dataclasses.fields(kind) if field.name[0] != "_"}
    assert public - set(re.findall(r"\w+", " ".join(listed))) == set()


def test_every_result_class_can_be_imported_and_no_class_name_stands_twice():
    source = "\n".join(path.read_text() for path in Path(nofluke.__file__).parent.rglob("*.py"))
    assert {"Result", *re.findall(r"(?m)^class (\w+)\(Result\)", source)} == set(RESULTS)
    times = Counter(re.findall(r"(?m)^class (\w+)", source))
    assert [name for name in times if times[name] > 1] == []
