"""Every ``sh`` and ``python`` example in the docs runs, and every link leads somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import golden
from tests.support import require

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
FENCED = re.compile(r"(?ms)^```(\w*)\n(.*?)^```$")


def name_of(page):
    return str(page.relative_to(ROOT))


def examples(page):
    return [block for block in FENCED.findall(page.read_text()) if block[0] in ("sh", "python")]


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=name_of)
def test_examples_run_in_order_in_an_empty_folder(page, tmp_path):
    script = ["import subprocess as _subprocess"]
    for language, text in examples(page):
        for program in re.findall(r"(?m)^(iverilog|ghdl|verilator)\b", text):
            require(program)
        script.append(
            text if language == "python" else f"_subprocess.run(['bash', '-ec', {text!r}], check=True)"
        )
    (tmp_path / "page.py").write_text("\n".join(script))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "PYTHONPATH": str(ROOT)}
    done = subprocess.run(
        [sys.executable, "page.py"],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-3000:]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", FENCED.sub("", page.read_text()))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, *sorted(ROOT.glob("reports/*.md"))], ids=name_of)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", FENCED.sub("", page.read_text())):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_each_core_has_a_page_and_the_readme_lists_every_page():
    assert {page.stem for page in ROOT.glob("docs/algorithms/*.md")} == {*golden.HARDWARE, "shapes"}
    readme = (ROOT / "README.md").read_text()
    assert [page for page in PAGES[1:] if f"({name_of(page)})" not in readme] == []


def test_ci_runs_the_readmes_test_command():
    command = (ROOT / ".ci" / "run").read_text().splitlines()[-1]
    assert "pytest" in command and command in (ROOT / "README.md").read_text().splitlines()
