"""The page in headless Chromium. TLACONFORM_TEST_CHROMIUM names one that is not on the PATH."""

import os
import shutil

import pytest

from nodes_support import spec_files
from support import write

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
def show(browser, project, check):
    """Open the report of a run. The page must log nothing and load nothing."""
    page = Page(browser)

    def open_report(fault, *suites, width=1200, scheme="light"):
        check(fault, *suites, "--html", "out.html")
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        browser.get((project / "out.html").as_uri())
        return page

    yield open_report
    assert browser.get_log("browser") == []
    assert page.value("performance.getEntriesByType('resource').length") == 0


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
