"""Every example in the README, the docs and examples/ runs."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import nofluke
from nofluke.cli.app import run

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)

pytestmark = pytest.mark.filterwarnings("ignore::nofluke.NoflukeWarning")


def name_of(path):
    return str(path.relative_to(ROOT))


def run_script(script, folder):
    done = subprocess.run([sys.executable, script], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def demo_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    assert "Use " in run_script(ROOT / "examples/demo.py", folder)
    assert "<svg" in (folder / "demo.html").read_text(encoding="utf-8")
    return folder


@pytest.mark.parametrize("page", [p for p in PAGES if BLOCK.search(p.read_text())], ids=name_of)
def test_page_runs(page, demo_folder, tmp_path, monkeypatch, command):
    shutil.copy(demo_folder / "cancer.csv", tmp_path)
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for language, code in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(compile(code, str(page), "exec"), namespace)
            continue
        for line in re.findall(r"(?m)^\$ nofluke (.*)", code.replace("\\\n", " ")):
            if re.search(r" [<>|] ", line):
                subprocess.run(f"{shlex.quote(command)} {line}", shell=True, check=True)
            else:
                assert run(shlex.split(line, comments=True)) == 0, line


@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("*.py")), ids=name_of)
def test_example_runs(script, tmp_path, request):
    if script.name == "demo.py":
        assert (request.getfixturevalue("demo_folder") / "cancer.csv").exists()
        return
    if "import skorch" in script.read_text() or "from skorch" in script.read_text():
        request.getfixturevalue("needs_torch")
    assert run_script(script, tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_public_name_is_in_the_reference():
    reference = "".join(page.read_text() for page in (ROOT / "docs/reference").glob("*.md"))
    assert [name for name in nofluke.__all__ if not re.search(rf"\b{name}\b", reference)] == []
