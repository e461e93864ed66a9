import io
import os
import pickle
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import pytest
from markdown_it import MarkdownIt
from matplotlib.image import imread
from selectolax.lexbor import LexborHTMLParser

from nofluke import InputError, NoflukeWarning
from nofluke.cli.app import run
from nofluke.cli.output import Output

pytestmark = pytest.mark.filterwarnings("error")

ODD_NAME = "my (50% #1) {报告}~$.v2"
NO_GLYPH = "\U000ffff0"


def texts_of(svg):
    return [node.text for node in ElementTree.fromstring(svg).findall(".//{*}text")]


def images_of(report):
    page = LexborHTMLParser(MarkdownIt().render(report.read_text(encoding="utf-8")))
    return [node.attributes for node in page.css("img")]


@pytest.mark.parametrize(
    ("name", "shown"), [("$x^$", "$x^$"), ("_private", "_private"), ("a\x1b\udcff", r"a\x1b\udcff")]
)
def test_a_name_stays_text_when_the_user_saves_the_figure(result_naming, name, shown):
    buffer = io.BytesIO()
    with matplotlib.rc_context({"text.usetex": True, "svg.fonttype": "none"}):
        result_naming(name).plot().savefig(buffer, format="svg")
        assert matplotlib.rcParams["text.usetex"]
    # The title, the caption, the legend and an axis.
    assert texts_of(buffer.getvalue()).count(shown) == 4


def test_a_figure_shows_in_a_notebook_without_pyplot():
    code = """if True:
        import sys, nofluke
        image = nofluke.anova([[1, 2, 3], [4, 6, 8]]).plot()._repr_png_()
        print(image[1:4], "matplotlib.pyplot" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "b'PNG' False\n"


def test_a_chart_is_chosen_by_its_title(result_naming):
    result = result_naming("a")
    assert result.plot().axes[0].get_xscale() == "log"
    assert pickle.loads(pickle.dumps(result.plot("a (2)"))).axes[0].get_xscale() == "linear"
    with pytest.raises(InputError, match=r"no chart 'b'\. Choose from 'a', 'a \(2\)'"):
        result.plot("b")


def test_images_are_titled_opaque_and_sharp(result_naming, tmp_path):
    with matplotlib.rc_context({"savefig.transparent": True, "savefig.dpi": 20}):
        for suffix in (".PNG", ".svg", ".pdf"):
            result_naming("name").save(tmp_path / f"a{suffix}")
    pixels = imread(tmp_path / "a.PNG", format="png")
    assert pixels.shape[1] >= 1920 and pixels[..., 3].min() == pixels[0, 0].min() == 1
    assert texts_of((tmp_path / "a.svg").read_bytes()).count("name") == 4
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")


def test_another_font_draws_what_the_house_font_lacks(result_naming):
    figure = result_naming("\U0001d4f0").plot()  # In STIX, which comes with matplotlib.
    _house, fallback, _generic = figure.axes[0].xaxis.label.get_fontfamily()
    assert figure._repr_png_(), f"matplotlib would warn if {fallback} lacked the glyph"


@pytest.mark.parametrize("suffix", [".png", ".pdf", ".md", ".tex"])
def test_a_character_that_no_font_has_is_warned_of_once(result_naming, tmp_path, suffix):
    with pytest.warns(NoflukeWarning, match=r"No font .* Save as \.svg") as caught:
        result_naming(NO_GLYPH).save(tmp_path / f"a{suffix}")
    assert [warning.filename for warning in caught] == [__file__]


def test_svg_leaves_the_font_to_its_viewer(result_naming, tmp_path):
    result_naming(NO_GLYPH).save(tmp_path / "a.svg")
    assert NO_GLYPH in texts_of((tmp_path / "a.svg").read_bytes())


def test_markdown_links_its_charts_and_describes_them(result_naming, tmp_path):
    report = tmp_path / f"{ODD_NAME}.md"
    result_naming("x] (y)").save(report)
    files = [image["src"] for image in images_of(report)]
    assert files == ["my-50-1-v2-x-y.png", "my-50-1-v2-x-y-2.png"]
    assert all((tmp_path / file).read_bytes().startswith(b"\x89PNG") for file in files)
    assert f"![Chart: x\\] (y) (in the file {files[0]})]" in report.read_text(encoding="utf-8")


@pytest.mark.parametrize(("suffix", "image"), [(".md", ".png"), (".tex", ".pdf")])
def test_a_report_replaces_its_own_charts_and_no_other_file(result_naming, tmp_path, suffix, image):
    result = result_naming("a")
    result.save(tmp_path / f"my-run-a{image}")
    (tmp_path / f"my-run-a-2{image}").symlink_to(tmp_path / "absent")
    result.save(tmp_path / f"my run{suffix}")
    others = {path: path.read_bytes() for path in tmp_path.iterdir() if path.exists()}
    for name in ("a", "A"):
        result_naming(name).save(tmp_path / f"my-run{suffix}")
    assert {path: path.read_bytes() for path in others} == others
    assert len(list(tmp_path.iterdir())) == len(others) + 1 + 3
    assert not (tmp_path / "absent").exists()


def test_a_report_to_a_pipe_has_no_charts(result_naming, tmp_path):
    os.mkfifo(pipe := tmp_path / "a.md")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), encoding="utf-8") as reader:
        result_naming("a").save(pipe)
        text = reader.read()
    assert "**a**" in text and "![" not in text
    assert list(tmp_path.iterdir()) == [pipe]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
@pytest.mark.parametrize(
    ("folder", "packages", "charts"),
    [(".", "booktabs,graphicx", 2), ("my results", "booktabs,graphicx", 2), (".", "booktabs", 0)],
)
def test_latex_compiles_with_its_charts(result_naming, tmp_path, folder, packages, charts):
    (tmp_path / folder).mkdir(exist_ok=True)
    result_naming("$a_b$ 5%").save(report := tmp_path / folder / f"{ODD_NAME}.tex")
    report.rename(report.with_name("report.tex"))
    twice = rf"\input{{{folder}/report}}" * 2
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}{twice}"
        r"\end{document}"
    )
    subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], cwd=tmp_path, check=True)
    assert (tmp_path / "paper.log").read_text(errors="replace").count("<use ") == 2 * charts


def test_a_command_saves_a_chart_and_reports_missing_glyphs(tmp_path, capsys):
    table, image = tmp_path / "scores.csv", tmp_path / "ranks.png"
    rows = "".join(f"set {n},0.{n}1,0.{n}5\n" for n in range(1, 9))
    table.write_text(f"data,old,new{NO_GLYPH}\n{rows}", encoding="utf-8")
    assert run(["rank", str(table), "--report", str(image)]) == 0
    assert image.read_bytes().startswith(b"\x89PNG")
    assert capsys.readouterr().err.count("Warning: No font") == 1


def test_only_a_comparison_can_be_saved_for_reopening(result_naming, tmp_path):
    output = Output(report=tmp_path / "run.nofluke")
    output.check(reopenable=True)
    for refuse in (output.check, lambda: result_naming("a").save(output.report)):
        with pytest.raises(InputError, match=r"predictions and evals.*\.json"):
            refuse()
