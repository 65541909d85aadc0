import contextlib
import csv
import dataclasses
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from golden.catalogue import HARDWARE
from synth.sweep import points
from synth.sweep.pages import comparison_files
from synth.sweep.results import HardwareFigures, Result
from synth.sweep.rows import row_of
from synth.sweep.steps import core_of, netlist_digest
from tests.support import require

ROOT = Path(__file__).parents[3]
COMMITTED = ROOT / "reports" / "comparison.json"

CLICKS = """<script>
const table = document.querySelector("table"), seen = [];
const heading = [...table.querySelectorAll("th")].find(cell => cell.textContent === "LUT");
for (const _ of [1, 2]) {
  heading.querySelector("button").click();
  seen.push([...table.tBodies[0].rows].map(row => Number(row.cells[heading.cellIndex].textContent)));
}
addEventListener("load", () => {
  const fetched = performance.getEntriesByType("resource").length;
  const width = document.images[0].naturalWidth, markup = document.querySelectorAll("b").length;
  document.title = JSON.stringify({seen, fetched, width, markup});
});
</script>"""


def rows_in(folder):
    return json.loads(Path(folder, "comparison.json").read_text())["points"]


def test_lists_combine_and_an_option_goes_only_to_those_that_take_it():
    chosen = points.expand(
        {"algorithm": ["lms", "clms"], "taps": [4, 8, 4], "lanes": [1, 2], "threshold": 0.1}
    )
    assert len(chosen) == 8
    assert all(("threshold" in point) == (point["algorithm"] == "clms") for point in chosen)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--algorithm mmax", "only a float model"),
        ("--algorithm lms --forgetting 0.99", "applies to none"),
        ("--constellation pam4", "for equalisers"),
        ("--scenario call", "one of white, ar"),
        ("--scenario pink", "unknown scenario"),
        (f"--taps {' '.join(map(str, range(1, 300)))}", "2000 points"),
    ],
    ids=lambda text: text[:24],
)
def test_a_wrong_sweep_is_refused(command, options, cause):
    assert cause in command(f"report {options}", 2).err


def test_a_sweep_routes_each_point_and_keeps_those_that_fail_as_rows(command):
    command("report --algorithm clms --taps 12 --lanes 1 12 13 --target ice40-up5k --out out")
    routed, too_big, invalid = rows_in("out")
    assert routed["status"] == "ok"
    assert routed["msps"] == pytest.approx(routed["fmax_mhz"] / routed["cycles_per_sample"], rel=1e-4)
    assert min(routed[key] for key in ("lut", "ff", "dsp", "convergence_samples")) > 0
    assert routed["misalignment_db"] < -30
    assert (too_big["status"], invalid["status"]) == ("failed", "invalid")
    with open("out/comparison.csv") as file:
        table = list(csv.DictReader(file))
    assert [row["lut"] for row in table] == [str(routed["lut"]), "", ""]
    for name in ("md", "html", "csv"):
        assert "DSP blocks and the chip has 8" in Path(f"out/comparison.{name}").read_text()


def test_a_sweep_takes_the_options_that_change_a_cores_shape(command):
    command("report --algorithm clms --taps 4 --complex --references 2 --d-delay 3 --target none --out out")
    (row,) = rows_in("out")
    assert (row["spec"]["complex"], row["spec"]["references"], row["spec"]["d_delay"]) == (True, 2, 3)
    assert row["misalignment_db"] < -30


def test_a_point_that_times_out_is_a_row(command, empty_cache):
    command("report --algorithm lms --taps 4 --target ice40-up5k --timeout 0.05 --out out", 1)
    (row,) = rows_in("out")
    assert row["status"] == "timed out"
    assert row["misalignment_db"] < -30


def steps_of(sweep):
    """Its other child is multiprocessing's resource tracker."""
    return [child for child in sweep.children() if "synth.sweep.steps" in child.cmdline()]


def test_a_step_ends_with_the_sweep_that_started_it(empty_cache, tmp_path):
    line = "report --algorithm sign-sign --taps 16384 --target none --out out"
    launch = [sys.executable, "-m", "synth", *line.split()]
    with psutil.Popen(launch, env=os.environ | {"PYTHONPATH": str(ROOT)}, cwd=tmp_path) as sweep:
        while not (steps := steps_of(sweep)) or steps[0].num_threads() < 2:
            assert sweep.poll() is None
            time.sleep(0.1)
        sweep.kill()
    deadline = time.monotonic() + 60
    with contextlib.suppress(psutil.NoSuchProcess):
        while steps[0].status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.1)


def test_a_beat_of_several_samples_multiplies_the_rate():
    result = Result.from_json(rows_in(COMMITTED.parent)[0])
    model = dataclasses.replace(result.model, spec={"block": 4}, cycles_per_sample=2)
    assert row_of(Result(result.options, model, HardwareFigures({}, 100.0, None))).msps == 200


def test_a_killed_sweep_loses_no_finished_point(command, empty_cache):
    line = "report --algorithm lms --taps 2 3 4 --target none --jobs 1 --out out"
    launch = [sys.executable, "-m", "synth", *line.split()]
    with subprocess.Popen(
        launch, env=os.environ | {"PYTHONPATH": str(ROOT)}, stderr=subprocess.PIPE
    ) as first:
        next(text for text in first.stderr if text.startswith(b"[2/3]"))
        first.kill()
    assert re.findall(r"\[\d/3\].*: (\w+)", command(line).err)[:2] == ["cached", "cached"]
    assert [row["status"] for row in rows_in("out")] == ["ok"] * 3


def test_the_committed_report_is_of_todays_cores():
    rows = rows_in(COMMITTED.parent)
    assert [row["options"] for row in rows] == points.standard()
    assert {row["algorithm"] for row in rows if row["fmax_mhz"]} == set(HARDWARE)
    stale = [row["options"] for row in rows if row["netlist"] != netlist_digest(core_of(row["options"]))]
    assert not stale, "run `python -m synth report` and commit reports/"


def test_the_page_sorts_shows_its_plot_and_fetches_nothing_in_a_browser(tmp_path):
    rows = rows_in(COMMITTED.parent)
    failed = Result(rows[0]["options"], status="failed", message="<b>bold</b>")
    html = comparison_files([*map(Result.from_json, rows), failed])["comparison.html"]
    page = tmp_path / "page.html"
    page.write_text(html.replace("</body>", CLICKS + "</body>"))
    offline = [
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--no-proxy-server",
    ]
    browser = [require("chromium"), "--headless", "--no-sandbox", f"--user-data-dir={tmp_path}", *offline]
    dom = subprocess.run([*browser, "--dump-dom", page.as_uri()], capture_output=True, text=True, timeout=120)
    found = json.loads(re.search("<title>(.*)</title>", dom.stdout)[1])
    luts = sorted(row["lut"] for row in rows if row["target"] == rows[0]["target"])
    assert found["seen"] == [luts, luts[::-1]]
    assert found["width"] > 500
    assert (found["fetched"], found["markup"]) == (0, 0)
