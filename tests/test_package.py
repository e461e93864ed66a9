import importlib.metadata
import subprocess
import sys
from pathlib import Path

import pytest

import nofluke
from nofluke.cli.app import _COMMANDS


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


@pytest.mark.parametrize("package", [nofluke, nofluke.spam])
def test_type_checkers_see_every_public_name(package):
    stub = Path(package.__file__).with_suffix(".pyi").read_text()
    assert [name for name in package.__all__ if f" as {name}\n" not in stub] == []
