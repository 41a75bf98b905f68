"""The manual's code runs, its links lead somewhere, and the published pages are true."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import vsbench
from helpers import ROOT, ok, rows

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("leaderboards/*.md")]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def follow(page):
    """Run a page's shell commands, and return what they printed."""
    lines = (line for block in blocks(page, "sh") for line in block.splitlines())
    return [ok(*shlex.split(line)[1:]) for line in lines]


def test_the_tutorial(real, in_process):
    Path("leaderboards").mkdir()
    shutil.copy(ROOT / "leaderboards/tvsum-resnet18.yaml", "leaderboards")
    [code] = blocks("docs/tutorial.md", "python")
    Path("mine.py").write_text(code)
    assert "passed  resumption" in follow("docs/tutorial.md")[0]
    assert "| mine" in Path("leaderboards/tvsum-resnet18.md").read_text("utf-8")


def test_the_method_dataset_and_metric_examples():
    for code in blocks("docs/plugins.md", "python"):
        Path(code.split()[1]).write_text(code)
    novelty, on_stripes, with_recall = follow("docs/plugins.md")
    assert "Options: lag=2" in novelty
    assert re.search(r"constant \S+ +100\.0±0\.0", on_stripes)
    assert re.search(r"method +recall +blind +p +F", with_recall)
    [row] = rows("--plugin", "stripes.py", "--plugin", "recall.py", "compare", "-d", "stripes")
    assert (row["recall"], row["recall_blind"]) == (1, 1)


def test_the_python_example(in_process):
    [code] = blocks("docs/running.md", "python")
    exec(code, names := {})
    assert [result.protocol.budget for result in names["wider"]] == [0.3, 0.3]


def test_the_readmes_first_command(in_process):
    command = shlex.split(blocks("README.md", "sh")[0].rpartition("vsbench ")[2])
    found = rows(*command, "--fold", 0, "-o", "epochs=1", "-o", "pretrain_epochs=1")
    assert {row["method"] for row in found} >= {"cyclesum", "random"}


def test_ci_calls_the_readmes_test_command():
    assert blocks("README.md", "sh")[1] in (ROOT / ".ci/run").read_text()


def test_every_public_name_loads():
    assert all(getattr(vsbench, name) is not None for name in vsbench.__all__)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\(<?([^)#>]*)#?([^)>]*)>?\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_published_leaderboards_agree_with_their_predictions(real):
    assert "agrees" in ok("leaderboard", "verify", "--dir", ROOT / "leaderboards")
