"""The page in headless Chromium. TLACONFORM_TEST_CHROMIUM names one that is not on the PATH."""

import os
import shutil

import pytest

from nodes_support import spec_files
from report.network_runs import MARKUP, long_election, with_every_fault, with_markup
from support import write
from tlaconform.report.content.suites import suites_document
from tlaconform.report.html import pages

webdriver = pytest.importorskip("selenium.webdriver")
Keys = webdriver.Keys
FLAGS = "headless disable-gpu disable-quic no-first-run disable-background-networking"
FLAGS += " disable-component-update disable-sync disable-dev-shm-usage"


@pytest.fixture(scope="module")
def browser():
    names = os.environ.get("TLACONFORM_TEST_CHROMIUM", "chromium"), "chromium-browser"
    chromium = next(filter(None, map(shutil.which, names)), None)
    chromedriver = shutil.which("chromedriver")
    if not (chromium and chromedriver):
        pytest.skip("chromium and chromedriver are not both on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in FLAGS.split() + ["no-sandbox"] * as_root:
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(chromedriver)) as driver:
        yield driver


class Page:
    def __init__(self, browser):
        self.browser = browser

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def texts(self, selector):
        """Only what can be seen."""
        return [text for each in self.all(selector) if (text := each.text)]

    def value(self, expression):
        return self.browser.execute_script(f"return {expression}")

    def press(self, *keys):
        webdriver.ActionChains(self.browser).send_keys(*keys).perform()

    def tab_to(self, selector):
        for _ in range(20):
            self.press(Keys.TAB)
            if self.value(f"document.activeElement.matches({selector!r})"):
                return
        pytest.fail(f"Tab does not reach {selector}")


@pytest.fixture
def visit(browser):
    """Open a file. The page must log nothing and load nothing."""
    page = Page(browser)

    def open_file(file, *, width=1200, scheme="light", scripts=True):
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": not scripts})
        browser.get(file.as_uri())
        return page

    yield open_file
    assert browser.get_log("browser") == []
    assert page.value("performance.getEntriesByType('resource').length") == 0


@pytest.fixture
def show(visit, project, check):
    """Open the report of a check."""

    def open_report(fault, *suites, **window):
        check(fault, *suites, "--html", "out.html")
        return visit(project / "out.html", **window)

    return open_report


@pytest.fixture
def draw(visit, tmp_path):
    """Open the report of a run of nodes that was written by hand."""

    def open_report(run, **window):
        file = tmp_path / "run.html"
        file.write_text(pages.page(suites_document([run.result()])), "utf-8")
        return visit(file, **window)

    return open_report


def test_a_mismatch_shows_both_sides_and_their_sources(show):
    page = show("state", "tools", "shelf")
    assert page.texts("h1") == ["The code disagrees with the spec"]
    assert page.texts("h2") == ["shelf disagree", "tools agree"]
    assert page.texts("[role=tabpanel] thead th") == ["Field", "Before", "Spec", "Code"]
    assert page.texts("[role=tabpanel] td.expected mark") == ["b2", "b1"]
    assert page.texts("[role=tabpanel] td.wrong mark") == ["b1", "b2"]
    spec, code = page.texts(".pair pre")
    assert spec.startswith("Take ==\n") and spec.endswith("Len(shelf) - 1]")
    assert code.startswith("def take(self):")
    assert len(page.all(".mismatch .node")) == 25
    assert page.texts(".edge.fails.trace text") == ["Take"]


def test_what_was_not_checked_is_in_plain_sight(show):
    page = show("", "tools")
    assert page.texts("h1") == ["The code agrees with the spec, as far as it was checked"]
    assert page.texts("td.gap") == ["1 undefined", "no function"]
    assert "ignored paths: Describe.note" in page.texts(".gaps li")


def test_the_keyboard_steps_through_the_trace_and_the_graph(show):
    page = show("state", "shelf")
    page.tab_to("[role=tab]")
    page.press(Keys.ARROW_UP)
    assert page.texts(".step") == ["Step 2: Put(b2)"]
    assert page.texts("[role=tabpanel] tr.changed th") == ["shelf", "log"]
    assert "[book |-> b2, read |-> FALSE]" in page.texts("[role=tabpanel] mark")
    assert page.texts(".node.chosen text") == ["2"]
    page.press(Keys.HOME)
    assert page.texts(".step") == ["The initial state"]
    page.tab_to(".canvas")
    page.press(Keys.ARROW_RIGHT)
    assert page.texts("output")[0].startswith("shelf = <<[book |-> b1, read |-> FALSE]>>,")


def test_light_and_dark(show):
    def is_dark():
        colour = page.value("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0]) < 128

    for scheme in "light", "dark":
        page = show("state", "shelf", scheme=scheme)
        assert is_dark() == (scheme == "dark")
        page.tab_to("#theme")
        page.press(Keys.ENTER)
        assert is_dark() != (scheme == "dark")


def test_a_phone_needs_no_sideways_scrolling(show):
    page = show("hostile value", "shelf", "tools", width=360)
    assert page.value("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize(
    ("fault", "suite"),
    [("hostile value", "shelf"), ("hostile exception", "shelf"), ("echo", "tools")],
)
def test_markup_stays_text(show, fault, suite):
    page = show(fault, suite)
    (text,) = page.texts("main")
    assert "<img src=x onerror=alert(1)>" in text
    assert text.replace("\n", "").isprintable()
    assert not page.all("img") and len(page.all("script")) == 1


def test_nodes_have_a_lane_each_with_the_steps_of_the_spec_beside_their_events(show, project):
    driver = """
        import nodes_support

        class Racy(nodes_support.Counting):
            add = nodes_support.Counting.add_racily
    """
    write(project, spec_files("Count") | {"racy.py": driver})
    page = show("", "Count.tla", "--impl", "racy.py:Racy")
    assert page.texts(".timeline th") == ["node a", "node b", "the spec"]
    for step in ".takes", ".explains":
        event, beside = page.all(f".timeline tr:has({step}) .event")
        assert event.text.startswith("sends UPDATE counter")
        assert event.rect["y"] == beside.rect["y"] and event.rect["x"] < beside.rect["x"]


ARROWS = """
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const box = (element) => element.getBoundingClientRect();
const laneAt = (x) => all(".head .lanes b")
  .find((name) => Math.abs(box(name).left + box(name).width / 2 - x) < 1.5)?.textContent ?? "";
const rowAt = (y) => all(".row .what")
  .find((what) => y > box(what).top && y < box(what).top + 19)?.textContent;
const end = (shape, length) => {
  const { x, y } = shape.getPointAtLength(length).matrixTransform(shape.getScreenCTM());
  return [laneAt(x), rowAt(y)];
};
return all(".chart .packet").map((arrow) => {
  const shapes = all("line, path", arrow), last = shapes.at(-1);
  return [arrow.classList[1], ...end(shapes[0], 0), ...end(last, last.getTotalLength())];
});
"""
"""For each arrow, its kind, and the lane and the text of the row at each of its ends."""

MISPLACED = """
const all = (selector) => [...document.querySelectorAll(selector)];
const box = (element) => element.getBoundingClientRect();
const lanes = box(all(".head .lanes")[0]), texts = all(".row .what, .row :is(summary, p, strong)");
const overlap = (a, b) => a.left < b.right - 1 && b.left < a.right - 1
  && a.top < b.bottom - 1 && b.top < a.bottom - 1;
const spills = (each) => each.scrollWidth > each.clientWidth + 1;
const isInLanes = (each) => box(each).left >= lanes.left && box(each).right <= lanes.right;
return [
  ...texts.filter((text, at) => texts.slice(0, at).some((other) => overlap(box(text), box(other)))),
  ...texts.filter((text) => box(text).left < lanes.right),
  ...[document.documentElement, ...texts, ...all(".pane, .time, .head b")].filter(spills),
  ...all(".head b").filter((each) => each.scrollHeight > each.clientHeight),
  ...all(".chart :is(.mark, line, path)").filter((each) => !isInLanes(each)),
].map((each) => each.outerHTML.slice(0, 200));
"""
"""The parts of a diagram that overlap, are cut off or stick out."""


@pytest.mark.parametrize("width", [1200, 360])
def test_arrows_join_the_lanes_and_rows_of_their_events_even_when_a_state_is_open(draw, width):
    page = draw(with_every_fault(), width=width, scripts=False)
    page.all(".diagram summary")[0].send_keys(Keys.ENTER)
    assert page.texts(".diagram [open] tr.changed th") == ["term", "msgs"]
    arrows = [
        (kind, start, sent.partition(" [")[0], end, arrived.partition(" [")[0])
        for kind, start, sent, end, arrived in page.browser.execute_script(ARROWS)
        if kind != "pending"
    ]
    assert arrows == [
        ("faint", "a", "a connects to b", "b", "b receives from a connect"),
        ("faint", "b", "b accepts a connection from a", "a", "a receives from b accept"),
        ("lost", "a", "a sends to a, b, c", "", "a → c is lost"),
        ("plain", "a", "a sends to a, b, c", "a", "a receives from a"),
        ("troubled", "a", "a sends to a, b, c", "b", "b receives from a"),
        ("troubled", "b", "b sends to a", "a", "a receives from b"),
        ("lost", "a", "a sends to c", "", "a → c is lost at the partition"),
        ("lost", "b", "b sends to c", "c", "b → c is reset"),
        ("faint", "c", "b receives from c reset", "b", "b receives from c reset"),
        ("troubled", "a", "a sends to a, b, c", "b", "b receives from a"),
    ]


@pytest.mark.parametrize(
    ("stretch", "lane", "first", "last"),
    [(".down", 1, ".is-killed", ".restarts"), (".cut-off", 2, ".is-cut-off", ".is-joined")],
)
def test_a_crash_and_a_partition_mark_their_lane_until_they_end(draw, stretch, lane, first, last):
    page = draw(with_every_fault(), scheme="dark")
    (box,) = (each.rect for each in page.all(f".stretch{stretch}"))
    name = page.all(".head .lanes b")[lane].rect
    assert box["x"] + box["width"] / 2 == pytest.approx(name["x"] + name["width"] / 2, abs=1.5)
    tops = [page.all(f".row{row} .what")[0].rect["y"] for row in (first, last)]
    assert [box["y"] - 10, box["y"] + box["height"] - 10] == pytest.approx(tops, abs=3)


@pytest.mark.parametrize("width", [1200, 800, 360])
def test_nothing_in_a_diagram_overlaps_or_is_cut_off(draw, width):
    addresses = [f"localhost:432{number}" for number in range(7)]
    for run in with_every_fault(), long_election("ab", 1, 5), long_election(addresses, 1, 5):
        assert draw(run, width=width).browser.execute_script(MISPLACED) == []


def test_a_long_diagram_opens_at_the_failure_under_its_headings_without_scripts(draw):
    page = draw(long_election(), scripts=False)
    pane, head, first, failure = (
        page.all(f".diagram {part}")[0].rect for part in (".pane", ".head", ".row .what", "strong")
    )
    assert page.texts(".diagram strong") == ["violates ElectionSafety"]
    assert first["y"] < pane["y"] <= head["y"] < failure["y"] < pane["y"] + pane["height"]


def test_markup_in_a_message_or_in_the_name_of_a_node_stays_text(draw):
    page = draw(with_markup())
    assert page.texts(".head .lanes b") == ["a", MARKUP]
    assert page.all(".head .lanes b")[1].get_attribute("title") == MARKUP
    for part in ".what code", "summary b", ".shows":
        assert MARKUP in page.texts(f".diagram {part}")[0]
    assert len(page.all("script")) == 1 and not page.all("[onload]")
