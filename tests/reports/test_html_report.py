import json
import shutil

import pytest

from medagentbench.runs.reader import read_episodes
from tests.support.saved_runs import json_of, output_of, rewrite, save_run

MARKUP = "</script><script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\"><!-- é 💊"
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def page_of(folder):
    output_of("report", folder, "--html", folder / "report.html")
    return folder / "report.html"


@pytest.fixture(scope="module")
def with_markup(tmp_path_factory):
    """Markup in everything that a model or an author can write."""
    folder = save_run(tmp_path_factory.mktemp("markup"), {"task4_1": "f"}, model=MARKUP, failing_reply=MARKUP)

    def fill(line):
        line |= {"task_id": MARKUP, "family": MARKUP}
        line["evidence"]["task"] |= {"instruction": MARKUP, "context": MARKUP}
        line["verdict"] |= {"reasons": [[MARKUP, MARKUP]], "expected": [MARKUP], "actual": [MARKUP]}
        line["transcript"].append({"role": "user", "content": f'{{"resourceType": {MARKUP}'})

    rewrite(folder / "episodes.jsonl", fill)
    return page_of(folder)


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    outcomes = {"task1_1": "pp", "task1_2": "pf", "task4_1": "pe", "task10_1": "ff"}
    return page_of(save_run(tmp_path_factory.mktemp("mixed"), outcomes))


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    output_of("run", "--agent", "first-page", "-r", 10, "--out", folder)
    return page_of(folder)


@pytest.fixture
def page():
    """A tab that must raise no error and ask for nothing but its own file. No other event loop can run beside it."""
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    assert chromium, "These tests need chromium on PATH"
    requests, errors = [], []
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium, args=OFFLINE) as browser:
        page = browser.new_page(offline=True)
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: errors.append(message.text))
        yield page
    assert (len(requests), errors) == (1, [])


def listed(page):
    return page.locator("#episodes b").all_text_contents()


def choose(page, name):
    page.locator("#episodes").get_by_text(name, exact=True).first.click()
    page.locator("#episode h3", has_text=name).wait_for()


def test_markup_adds_no_tag_to_the_file(with_markup):
    text = with_markup.read_text()
    assert (text.count("<script"), text.count("</script>"), text.count("<img"), text.count("<!--")) == (3, 3, 0, 0)


@pytest.mark.slow
def test_markup_stays_text_in_the_browser(page, with_markup):
    page.goto(with_markup.as_uri())
    page.locator("#families button").click()
    choose(page, MARKUP)
    page.get_by_text("FHIR page").click()
    for place in ("h1", "#failures button", ".reasons li", ".expected p", ".actual p", ".assistant pre", "details pre"):
        assert MARKUP in page.locator(place).text_content(), place
    assert page.title().startswith(MARKUP)
    assert page.locator("img, main script").count() == 0


@pytest.mark.slow
def test_filters_narrow_the_list_alone_and_together(page, mixed):
    page.goto(mixed.as_uri())
    assert len(listed(page)) == 8
    page.select_option("[name=family]", "task1")
    assert listed(page) == ["task1_1 #0", "task1_1 #1", "task1_2 #0", "task1_2 #1"]
    page.select_option("[name=verdict]", "failed")
    assert listed(page) == ["task1_2 #1"]
    page.select_option("[name=verdict]", "error")
    assert (listed(page), page.inner_text("#episode")) == ([], "No episode matches these filters.")
    page.select_option("[name=family]", "")
    assert listed(page) == ["task4_1 #1"]
    page.click("#failures [value=invalid_action]")
    assert listed(page) == ["task1_2 #1", "task10_1 #0", "task10_1 #1"]
    page.fill("[name=search]", " TASK10")
    assert (len(listed(page)), page.inner_text("#shown")) == (2, "2 of 8")


@pytest.mark.slow
def test_the_plot_draws_each_familys_score(page, mixed):
    page.goto(mixed.as_uri())
    plot = page.locator(".plot").first.bounding_box()

    def edges(selector):
        boxes = [mark.bounding_box() for mark in page.locator(selector).all()]
        return [(x - plot["x"]) / plot["width"] for box in boxes for x in (box["x"], box["x"] + box["width"])]

    intervals = [bound for row in json_of("report", mixed.parent)["by_family"].values() for bound in row["interval"]]
    assert edges(".plot .bar") == pytest.approx([0, 0.75, 0, 1, 0, 0], abs=0.01)
    assert edges(".plot .whisker") == pytest.approx(intervals, abs=0.01)


@pytest.mark.slow
def test_an_episode_has_expected_beside_actual_and_its_pages_folded(page, mixed):
    saved = map(json.loads, mixed.with_name("episodes.jsonl").read_text().splitlines())
    line = next(line for line in saved if line["task_id"] == "task4_1")
    page.goto(mixed.as_uri())
    choose(page, "task4_1 #0")
    assert page.locator(".expected p").all_text_contents() == line["verdict"]["expected"]
    assert page.locator(".actual p").all_text_contents() == line["verdict"]["actual"]
    assert page.locator(".expected").bounding_box()["y"] == page.locator(".actual").bounding_box()["y"]
    assert page.locator(".assistant pre").all_text_contents() == line["replies"]
    assert "Bundle" not in page.inner_text("#episode")
    page.get_by_text("FHIR page").first.click()
    assert json.loads(page.text_content("details pre"))["resourceType"] == "Bundle"
    choose(page, "task4_1 #0")
    page.keyboard.press("ArrowDown")
    page.locator(".reasons", has_text="Scripted outage").wait_for()


@pytest.mark.slow
def test_3000_episodes_make_a_small_file_and_a_small_page(page, large):
    figures = json_of("report", large.parent)
    assert large.stat().st_size < large.with_name("episodes.jsonl").stat().st_size / 10
    page.goto(large.as_uri())
    assert page.inner_text("#shown") == "3,000 of 3,000"
    assert page.locator("*").count() < 1500
    page.select_option("[name=verdict]", "failed")
    assert page.inner_text("#shown") == f"{round(3000 * (1 - figures['reward'])):,} of 3,000"
    page.click("#more")
    assert len(listed(page)) == 200
    page.select_option("[name=verdict]", "")
    page.fill("[name=search]", "task10_30")
    choose(page, "task10_30 #9")
    saved = next(saved for saved in read_episodes(large.parent) if saved.task_id == "task10_30")
    assert page.locator(".assistant pre").all_text_contents() == saved.replies
