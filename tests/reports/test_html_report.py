import json
import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qs, urlsplit

import pytest

from medagentbench.runs.reader import read_episodes
from tests.support.saved_runs import json_of, output_of, rewrite, save_run

MARKUP = "</script><script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\"><!-- é 💊"


def aside(call, *arguments, **named):
    """In another thread, as the browser's event loop has this one."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(call, *arguments, **named).result()


def page_of(folder):
    output_of("report", folder, "--html", folder / "report.html")
    return folder / "report.html"


@pytest.fixture(scope="module")
def with_markup(tmp_path_factory):
    """Markup in everything that a model or an author can write."""
    folder = aside(save_run, tmp_path_factory.mktemp("markup"), {"task4_1": "f"}, model=MARKUP, failing_reply=MARKUP)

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
    return page_of(aside(save_run, tmp_path_factory.mktemp("mixed"), outcomes))


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    aside(output_of, "run", "--agent", "first-page", "--tasks", "task10", "--out", folder)
    lines = [json.loads(line) for line in (folder / "episodes.jsonl").read_text().splitlines()]
    copies = (json.dumps(line | {"rollout": rollout}) for line in lines for rollout in range(10))
    (folder / "episodes.jsonl").write_text("\n".join(copies))
    rewrite(folder / "run.json", lambda run: run.update(rollouts=10))
    return page_of(folder)


@pytest.fixture(scope="module", params=[1, 2], ids="version {}".format)
def orders(request, tmp_path_factory):
    """Ten times the heparin, an update that changes the dose as well, and an overflow, in each version of the suite."""

    def edit(reply):
        text = reply.replace('"value": 5000', '"value": 50000')
        return text.replace('"value": 75', '"value": 125') if text.startswith("PUT") else text

    outcomes = {"task12_5": "p", "task15_1": "p", "task15_2": "p", "task15_3": "o", "task11_1": "f", "task18_1": "f"}
    folder = tmp_path_factory.mktemp("orders")
    options = {"suite": "extended", "suite_version": request.param}
    return page_of(aside(save_run, folder, outcomes, failing_reply="FINISH([])", edit=edit, **options))


@pytest.fixture(scope="module")
def workflows(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workflows")
    tasks = "--tasks", "heparin", "--tasks", "refills", "--level", 3, "--level", 4, "-n", 6
    aside(output_of, "run", "--suite", "workflows", "--agent", "skips-notes", *tasks, "--out", folder)
    return page_of(folder)


def listed(page):
    return page.locator("#episodes b").all_text_contents()


def choose(page, name):
    page.locator("#episodes").get_by_text(name, exact=True).first.click()
    opened(page, name)


def opened(page, name):
    page.locator("#episode h3", has_text=name).wait_for()
    page.locator(".transcript .message").first.wait_for()


def search(page, text):
    page.fill("[name=search]", text)
    page.wait_for_url(lambda url: parse_qs(urlsplit(url).fragment).get("search") == [text])
    return listed(page)


def rows_of(table):
    """By its label, each row's cells."""
    rows = [row.locator("th, td").all_text_contents() for row in table.locator("tbody tr").all()]
    return {label: cells for label, *cells in rows}


def clipped(page, selector):
    overflows = "e => e.scrollWidth > e.clientWidth + 1 || e.scrollHeight > e.clientHeight + 1"
    return page.eval_on_selector_all(selector, f"all => all.filter({overflows}).length")


def test_markup_adds_no_tag_to_the_file(with_markup):
    text = with_markup.read_text()
    assert (text.count("<script"), text.count("</script>"), text.count("<img"), text.count("<!--")) == (5, 5, 0, 0)


@pytest.mark.slow
def test_markup_stays_text_in_the_browser(page, with_markup):
    page.goto(with_markup.as_uri())
    page.locator("#families button").click()
    choose(page, MARKUP)
    page.get_by_text("FHIR page").click()
    for place in ("h1", "#failures button", ".reasons li", ".expected p", ".actual p", ".assistant pre", "details pre"):
        assert MARKUP in page.locator(place).last.text_content(), place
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
    page.click("#failures [value=turn_limit]")
    assert listed(page) == ["task1_2 #1", "task10_1 #0", "task10_1 #1"]
    assert (len(search(page, " TASK10")), page.inner_text("#shown")) == (2, "2 of 8")
    page.get_by_role("button", name="Clear").click()
    assert (len(listed(page)), page.input_value("[name=search]"), page.input_value("[name=reason]")) == (8, "", "")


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
    assert json.loads(page.text_content("details[open] pre"))["resourceType"] == "Bundle"
    choose(page, "task4_1 #0")
    page.keyboard.press("ArrowDown")
    page.locator(".reasons", has_text="Scripted outage").wait_for()


@pytest.mark.slow
def test_many_episodes_make_a_small_file_and_a_small_page(page, large):
    figures = json_of("report", large.parent)
    assert large.stat().st_size < large.with_name("episodes.jsonl").stat().st_size / 10
    page.goto(large.as_uri())
    assert page.inner_text("#shown") == "300 of 300"
    assert page.locator("*").count() < 1500
    page.click("#more")
    assert len(listed(page)) == 200
    page.select_option("[name=verdict]", "failed")
    assert page.inner_text("#shown") == f"{round(300 * (1 - figures['reward']))} of 300"
    page.select_option("[name=verdict]", "")
    search(page, "task10_30")
    choose(page, "task10_30 #9")
    saved = next(saved for saved in read_episodes(large.parent) if saved.task_id == "task10_30")
    assert page.locator(".assistant pre").all_text_contents() == saved.replies
    page.goto(f"{large.as_uri()}#episode=task10_29+%230")
    opened(page, "task10_29 #0")
    assert page.locator("[aria-current] b").inner_text() == "task10_29 #0"


@pytest.mark.slow
def test_the_address_holds_the_episode_and_the_filters_and_back_works(page, mixed):
    page.goto(mixed.as_uri())
    page.select_option("[name=verdict]", "failed")
    search(page, "hba1c")
    choose(page, "task10_1 #1")
    shared = page.url
    page.reload()
    opened(page, "task10_1 #1")
    assert (listed(page), page.input_value("[name=search]")) == (["task10_1 #0", "task10_1 #1"], "hba1c")
    for name, count in (("task10_1 #0", 2), ("task1_2 #1", 3), ("task1_1 #0", 8)):
        page.go_back()
        opened(page, name)
        assert len(listed(page)) == count
    page.goto("about:blank")
    page.goto(shared)
    opened(page, "task10_1 #1")
    assert page.input_value("[name=verdict]") == "failed"
    page.goto(f"{mixed.as_uri()}#family=gone&episode=gone")
    opened(page, "task1_1 #0")


@pytest.mark.slow
def test_an_unsafe_order_is_in_words_beside_the_expected_one(page, orders):
    page.goto(orders.as_uri())
    choose(page, "task12_5")
    rows = rows_of(page.locator(".order"))
    assert page.locator(".order thead th").all_text_contents() == ["", "Expected", "Written"]
    assert (rows["Drug"], rows["How often"]) == (["heparin (63323-262-01)"] * 2, ["every 8 h"] * 2)
    assert page.locator(".order mark").all_text_contents() == ["5000 units", "50000 units"]
    assert page.locator("#episodes button:has(.unsafe) b").all_text_contents() == ["task12_5", "task15_1"]
    page.get_by_role("button", name="wrong_dose", exact=True).click()
    assert listed(page) == ["task12_5"]


@pytest.mark.slow
def test_an_update_shows_old_and_new(page, orders):
    page.goto(orders.as_uri())
    choose(page, "task15_1")
    rows = rows_of(page.locator(".order", has_text="Before"))
    assert rows["Status changed"] == ["active", "stopped", "stopped"]
    assert rows["Dose wrong"] == ["75 mcg", "75 mcg", "125 mcg"]
    assert rows_of(page.locator(".order", has_not_text="Before"))["Dose"] == ["125 mcg"] * 2
    assert "the update changed Dose from 75 mcg to 125 mcg." in page.inner_text(".reasons")
    assert "…" not in page.inner_text("#episode")


@pytest.mark.slow
def test_reasons_are_sentences_with_a_legend_and_the_saved_texts_are_kept(page, orders):
    page.goto(orders.as_uri())
    assert "not_read It did not see what decides the task" in page.inner_text("#failures")
    choose(page, "task18_1")
    assert "no dose of Pneumococcal" in page.inner_text(".reasons")
    choose(page, "task11_1")
    reasons = page.inner_text(".reasons")
    assert "the diagnosis of Pancreatic cyst" in reasons and "an urgent request for CT abdomen" in reasons
    saved = next(each.verdict for each in read_episodes(orders.parent) if each.task_id == "task11_1")
    assert page.locator(".expected").last.locator("p").all_text_contents() == list(saved.expected)


@pytest.mark.slow
def test_an_overflow_is_shown_as_the_cause(page, orders):
    page.goto(orders.as_uri())
    assert "1 outgrew the model's context" in page.inner_text("#cautions")
    choose(page, "task15_3")
    assert page.locator("#episode > .reasons code").all_text_contents() == ["context_limit"]
    page.select_option("[name=reason]", "missing_write")
    assert listed(page) == ["task11_1", "task18_1"]


@pytest.mark.slow
def test_families_go_by_their_titles(page, mixed):
    page.goto(mixed.as_uri())
    titles = ["Find a patient", "Recent magnesium", "Renew an HbA1c"]
    assert page.locator("#families th").all_text_contents() == titles
    assert page.locator("[name=family] option").all_text_contents() == ["all", *titles]
    assert rows_of(page.locator("#mixed"))["Find a patient"] == ["2", "50.0%"]


@pytest.mark.slow
def test_a_search_finds_drugs_codes_and_patients_by_any_words_in_any_order(page, orders):
    patients = {each.task_id: each.evidence["task"]["patient"] for each in read_episodes(orders.parent)}
    page.goto(orders.as_uri())
    for text in ("Heparin", "63323-262-01", "50000  heparin,", patients["task12_5"]):
        assert search(page, text) == ["task12_5"], text
    assert search(page, f"levothyroxine {patients['task15_2']}") == ["task15_2"]
    assert search(page, "heparin levothyroxine") == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("button", "first", "second"),
    [("[value=task10]", "task10_1 #0", "task10_1 #1"), ("[value=turn_limit]", "task1_2 #1", "task10_1 #0")],
)
def test_focus_follows_a_choice_made_by_keyboard(page, mixed, button, first, second):
    page.goto(mixed.as_uri())
    page.press(f"button{button}", "Enter")
    assert page.inner_text(":focus b") == first
    page.keyboard.press("ArrowDown")
    opened(page, second)
    page.keyboard.press("ArrowUp")
    page.keyboard.press("Tab")
    assert page.get_attribute(":focus", "id") == "episode"


@pytest.mark.slow
def test_nothing_is_clipped(page, orders):
    page.goto(orders.as_uri())
    choose(page, "task15_1")
    for width in (360, 900, 1100):
        page.set_viewport_size({"width": width, "height": 800})
        assert clipped(page, "main .card, .order") == 0, width
        assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.slow
def test_print_has_the_whole_episode(page, mixed):
    page.set_viewport_size({"width": 1000, "height": 500})
    page.goto(mixed.as_uri())
    choose(page, "task4_1 #0")
    page.get_by_text("FHIR page").first.click()
    boxes = "#browser, .panes, #episode, details[open] pre"
    assert clipped(page, boxes) > 0
    page.emulate_media(media="print")
    assert clipped(page, boxes) == 0
    assert not page.is_visible("nav")


@pytest.mark.slow
def test_a_workflow_has_checks_by_patient_and_acts_on_a_timeline(page, workflows):
    saved = max(read_episodes(workflows.parent), key=lambda each: len(each.verdict.checks))
    page.goto(workflows.as_uri())
    choose(page, saved.task_id)
    patients = page.locator(".patient").all()
    assert len(patients) == len({check.subject.split()[0] for check in saved.verdict.checks}) > 1
    for patient in patients:
        mrn, met, count = re.search(r"\w (M\d+) (\d+) of (\d+)", patient.locator("summary").inner_text()).groups()
        own = [check.passed for check in saved.verdict.checks if check.subject.startswith(mrn)]
        assert (int(met), int(count), patient.locator("li").count()) == (sum(own), len(own), len(own))
    acts = page.locator(".timeline ul li").all_text_contents()
    assert all(line.partition(": ")[2] in act for line, act in zip(saved.verdict.actual, acts, strict=True))
    times = [text[4:] for text in page.locator("time").all_text_contents()]
    assert times == sorted(set(times)) and len(times) > 1
    unsafe = sum(reason.code == "unsafe" for reason in saved.verdict.reasons)
    assert page.locator(".timeline code", has_text="unsafe").count() == unsafe > 0
    assert saved.task_id in search(page, f"nothing called for {mrn}")


@pytest.mark.slow
def test_scores_are_shown_by_level_and_split(page, workflows):
    figures = json_of("report", workflows.parent)
    page.goto(workflows.as_uri())
    shown = rows_of(page.locator("#scores"))
    groups = {"Level 3": figures["by_level"]["3"], "Held out": figures["by_split"]["held_out"]}
    assert all(shown[label][-1] == "{passed}/{episodes}".format_map(row) for label, row in groups.items())
    page.get_by_role("button", name="Level 3").click()
    assert len(listed(page)) == groups["Level 3"]["episodes"] < figures["episodes"]


@pytest.mark.slow
def test_a_card_sets_a_comparable_run_beside_the_paper(page, published, mixed, tmp_path):
    figures = aside(json_of, "run", "--suite", "official", "--agent", "first-page", "--out", tmp_path)
    page.goto(mixed.as_uri())
    assert page.locator("#paper").count() == 0
    rewrite(tmp_path / "run.json", lambda run: run["setup"].update(not_comparable_because=[]))
    page.goto(page_of(tmp_path).as_uri())
    assert rows_of(page.locator("#paper")) == {
        "This run": [f"{figures[key]:.1%}" for key in ("reward", "query_success_rate", "action_success_rate")],
        "Claude 3.5 Sonnet v2": ["69.7%", "85.3%", "54.0%"],
        "GPT-4o": ["64.0%", "72.0%", "56.0%"],
    }
    ordered = next(each for each in read_episodes(tmp_path) if each.family == "task9" and "POST" in str(each.replies))
    search(page, ordered.task_id)
    choose(page, ordered.task_id)
    assert "An order for potassium chloride" in page.inner_text(".orders")


@pytest.mark.slow
def test_the_leaderboard_plots_score_against_cost(page, tmp_path):
    runs = {"cheap": ("pfff", 0.001), "middling": ("ppff", 0.01), MARKUP: ("pppp", 1)}
    for number, (model, (outcomes, cost)) in enumerate(runs.items()):
        folder = aside(save_run, tmp_path / str(number), {"task1_1": outcomes}, model=model)
        rewrite(folder / "episodes.jsonl", lambda line, cost=cost: line.update(cost=cost))
    output_of("compare", *sorted(tmp_path.iterdir()), "--html", tmp_path / "board.html")
    page.goto((tmp_path / "board.html").as_uri())
    assert page.locator("#leaderboard td:nth-child(2)").all_text_contents() == [MARKUP, "middling", "cheap"]
    assert page.locator("img, script").count() == 0
    ticks = {tick.text_content(): tick.get_attribute("x") for tick in page.locator(".tick").all()}
    dots = page.locator(".run circle").all()
    assert [dot.get_attribute("cx") for dot in dots] == [ticks["1.00"], ticks["0.01"], ticks["0.001"]]
    top, middle, low = (float(dot.get_attribute("cy")) for dot in dots)
    assert middle - top == pytest.approx(2 * (low - middle), abs=0.5) and low > top
