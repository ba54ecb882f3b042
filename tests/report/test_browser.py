"""The pages in headless Chromium. Anything said on its console fails the test."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import dryrank
from dryrank.cli.main import execute
from dryrank.report.explorer import matrix, timeline

CORPUS = Path(__file__).parents[1] / "corpus"
MARKUP = "</script><!-- <script> <img src=x> &amp;"

# Rank r works for r + 1 seconds, then sends 1000 r bytes to rank 0. A message takes a second.
PROGRAM = f"""\
import dryrank  # {MARKUP}
from mpi4py import MPI
comm = MPI.COMM_WORLD
dryrank.compute(comm.rank + 1)
if comm.rank:
    comm.Send(bytes(1000 * comm.rank), dest=0)
else:
    for source in range(1, comm.size):
        comm.Recv(bytearray(1000 * source), source=source)
"""
MACHINE = "--machine ring --set ts=0s --set th=1s --set tw=1e-6ns --compute off"
RUN = f"run -n 3 {MACHINE} @ app.py"
COMMANDS = {
    RUN: "predicted time 4 s on 3 ranks",
    "run -n 1 @ empty.py": "predicted time",
    "run -n 2 --compute off @ stuck.py": "deadlock",
    "check -n 2 @ stuck.py": "1 fault",
    f"scale -n 1,2 {MACHINE} @ app.py": "efficiency",
    f"replay {CORPUS}/goal/logp_broadcast.goal @": "predicted time",
    f"calibrate {CORPUS}/testbed/pingpong.txt @": "latency",
    "network torus:4x4 --traffic transpose @": "congestion",
    "collectives bcast -n 4 --machine ring @": "bcast of 1 MiB",
    "graph tasks.dot -n 2 @": "makespan 2",
    "map tasks.dot --machine ring @": "mapped",
    "model pipeline --stages 3,4 -n 2 @": "time 11",
    "model matmul -n 2 @": "4 beats",
}
LEFT = 52  # pixels of a timeline's row names


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("needs chromium on PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium).new_page()


@pytest.fixture
def page(browser, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    Path("app.py").write_text(PROGRAM)
    Path("empty.py").write_text("")
    Path("stuck.py").write_text("from mpi4py import MPI\nMPI.COMM_WORLD.recv()\n")
    Path("tasks.dot").write_text("digraph { a -> b; a -> c }")
    said = []

    def listener(message):
        said.append(str(message))

    for event in ("console", "pageerror", "requestfailed"):
        browser.on(event, listener)
    browser.set_viewport_size({"width": 1000, "height": 1400})
    yield browser
    drawn(browser)
    for event in ("console", "pageerror", "requestfailed"):
        browser.remove_listener(event, listener)
    assert said == []


def drawn(page):
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def load(page, command):
    assert execute(shlex.split(command.replace("@", "--report page.html"))) in (0, 1)
    page.goto(Path("page.html").resolve().as_uri())
    drawn(page)


def point(page, time, row, rows=3):
    """Where a share of the timeline's width meets the middle of a row."""
    page.locator(".lanes").scroll_into_view_if_needed()
    box = page.locator(".lanes").bounding_box()
    across, down = box["width"] - LEFT - 4, box["height"] - 24
    return box["x"] + LEFT + time * across, box["y"] + (row + 0.5) / rows * down


def window(page):
    """The first and last second in view."""
    drawn(page)
    text = page.locator(".timeline output").inner_text()
    units = {"s": 1, "ms": 1e-3}
    return [float(number) * units[unit] for number, unit in re.findall(r"([\d.]+) (m?s)", text)]


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.split()[0])
def test_every_command_has_a_page_that_fits_a_phone_and_leads_with_its_verdict(page, command):
    page.set_viewport_size({"width": 360, "height": 700})
    load(page, command)
    expect(page.locator("header h1")).to_contain_text(COMMANDS[command])
    expect(page.locator("header p")).to_contain_text(f"dryrank {command.split()[0]}")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_timeline_zooms_by_button_box_key_and_wheel(page):
    load(page, RUN)
    assert window(page) == [0, 4]
    page.get_by_label("Zoom in").click()
    assert window(page) == [1, 3]

    page.mouse.move(*point(page, 0.5, 1))
    page.mouse.down()
    page.mouse.move(*point(page, 0.75, 1))
    page.mouse.up()
    assert window(page) == pytest.approx([2, 2.5], abs=0.01)
    page.keyboard.press("ArrowRight")
    assert window(page) == pytest.approx([2.05, 2.55], abs=0.01)

    page.get_by_role("button", name="Reset").click()
    page.mouse.move(*point(page, 0.25, 1))
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.keyboard.up("Control")
    expect(page.locator(".timeline output")).not_to_have_text("0 s to 4 s")
    first, last = window(page)
    assert (1 - first) / (last - first) == pytest.approx(0.25, abs=0.01)


def test_spans_messages_and_the_critical_path_are_where_they_happened(page):
    def pixel(time, row):
        box, (x, y) = page.locator(".lanes").bounding_box(), point(page, time / 4, row)
        read = """(canvas, [x, y]) => {
            const copy = new OffscreenCanvas(1, 1).getContext("2d");
            copy.drawImage(canvas, -Math.floor(x), -Math.floor(y));
            return [...copy.getImageData(0, 0, 1, 1).data];
        }"""
        return page.locator(".lanes").evaluate(read, [x - box["x"], y - box["y"]])[:3]

    load(page, RUN)
    page.mouse.move(*point(page, 1.5 / 4, 1))
    expect(page.locator(".timeline .tip")).to_contain_text("rank 1compute for 2 s, from 0 s")
    page.mouse.move(*point(page, 2.5 / 4, 0.5))
    expect(page.locator(".timeline .tip")).to_contain_text("message 1 → 0: 1,000 B in 1 s")

    # The path is rank 2's work, and then its message, which passes rank 1's row half way.
    ink, blue = 70, [53, 128, 201]
    assert max(pixel(2, 2)) < ink and max(pixel(3.5, 1)) < ink
    assert pixel(1.5, 1) == blue
    page.get_by_label("critical path").uncheck()
    drawn(page)
    assert pixel(2, 2) == blue


def test_a_span_and_its_line_lead_to_each_other_and_source_stays_text(page):
    load(page, RUN)
    assert page.locator(".file .code").all_inner_texts() == PROGRAM.splitlines()
    page.mouse.click(*point(page, 0.3, 2))
    cells = page.locator(".file .chosen td").all_inner_texts()
    assert cells == ["4", "dryrank.compute(comm.rank + 1)", "", "2 s", "75%"]
    page.locator(".file .costed", has_text="comm.Recv").click()
    expect(page.locator(".timeline .about")).to_contain_text("Other lines are faded")


def test_the_matrix_and_the_network_show_who_sent_what(page):
    load(page, RUN)
    rows = page.locator(".matrix tr")
    assert rows.all_inner_texts() == ["rank 2 → rank 0\t1.95 KiB", "rank 1 → rank 0\t1,000 B"]
    page.get_by_role("button", name="Messages").click()
    expect(rows.last).to_contain_text("rank 2 → rank 0\t1", use_inner_text=True)
    loads = page.locator("figure path[stroke] title").all_text_contents()
    assert [load.split(": ")[1] for load in loads] == ["1,000 B", "1.95 KiB"]


def test_a_large_run_is_averaged_and_says_what_is_left_out(page, monkeypatch):
    monkeypatch.setattr(timeline, "MOST_LANES", 8)
    monkeypatch.setattr(timeline, "GROUPS", 4)
    monkeypatch.setattr(matrix, "MOST_CELLS", 4)
    load(page, RUN.replace("-n 3", "-n 16").replace("ring", "complete"))
    # Of ranks 4 to 7, two are still at work after 6.5 of the 17 seconds.
    page.mouse.move(*point(page, 6.5 / 17, 1, rows=4))
    expect(page.locator(".timeline .tip")).to_contain_text("ranks 4-7compute 50%")
    page.get_by_role("button", name="In detail").click()
    expect(page.locator(".timeline .about")).to_contain_text("of the 16 ranks")
    expect(page.locator(".matrix tr").first).to_contain_text("ranks 12-15 → ranks 0-3")


def test_results_show_themselves_in_a_notebook_that_runs_scripts_out_of_place(page):
    run = dryrank.run("app.py", 3, compute="off", profile=True)
    results = [run, run, dryrank.check("app.py", 2), dryrank.graph("tasks.dot", 2)]
    page.goto("about:blank")
    page.add_style_tag(content="body:not(.a):not(.b) div table { table-layout: fixed }")
    for result in results:
        page.evaluate(
            """html => {
                const cell = document.body.appendChild(document.createElement("div"));
                cell.innerHTML = html;
                for (const script of cell.querySelectorAll("script")) (0, eval)(script.text);
            }""",
            result._repr_html_(),
        )
    assert page.locator("h1").all_inner_texts() == [str(r).splitlines()[0] for r in results]
    expect(page.locator(".timeline output")).to_have_text(["0 s to 3 s"] * 2)
    expect(page.locator(".file")).to_have_count(2)
    expect(page.locator(".file table").last).to_have_css("table-layout", "auto")
