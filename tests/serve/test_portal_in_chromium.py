"""The portal as a browser agent meets it. Every address is on loopback."""

import json
import shutil
from contextlib import asynccontextmanager

import pytest
from starlette.responses import HTMLResponse

from medagentbench import Benchmark, Options, serve_task
from tests.support.fhir_server import AppServer
from tests.support.venvs import CHECKOUT

pytestmark = pytest.mark.slow

EXAMPLE = CHECKOUT / "examples" / "prior-auth.yaml"
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
MARKUP = "\"'></textarea></title><img src=x onerror=alert(1)><b>{{ 7 * 7 }}&amp;"
PHONE = {"width": 320, "height": 640}


@pytest.fixture
async def page():
    from playwright.async_api import async_playwright

    chromium = shutil.which("chromium")
    assert chromium, "These tests need chromium on PATH"
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium, args=QUIET)
        yield await browser.new_page()
        await browser.close()


@asynccontextmanager
async def portal_of(file, page):
    benchmark = Benchmark(Options(benchmark=str(file)))
    async with serve_task(benchmark, benchmark.tasks[0], max_calls=100) as served:
        await page.goto(served.portal_url)
        yield served
        await page.request.post(served.finish_url, data={})


async def fill_in(page, button, typed):
    for label, text in typed.items():
        await page.get_by_label(label).first.fill(text)
    await page.get_by_role("button", name=button).click()


async def follow(page, link):
    await page.get_by_role("link", name=link, exact=True).click()


async def sign_in(page, name="clerk"):
    await fill_in(page, "Sign in", {"User name": name, "Password": "any"})


@pytest.mark.parametrize(("cpt_code", "status", "passed"), [("72148", "Approved", True), ("72141", "Denied", False)])
async def test_the_example_is_graded_as_any_agents_work_is(page, cpt_code, status, passed):
    async with portal_of(EXAMPLE, page) as served:
        await sign_in(page)
        await follow(page, "Find a member")
        await fill_in(page, "Search", {"Name": "Dana Okafor"})
        await page.get_by_role("row", name="1974-06-02").get_by_role("link", name="Check eligibility").click()
        await fill_in(page, "Check eligibility", {"CPT code": cpt_code})
        await follow(page, "Request prior authorisation")
        await fill_in(page, "Submit request", {"Diagnosis codes": "M54.5, M54.16"})
        assert await page.get_by_role("heading", name="Status").inner_text() == f"Status: {status}"
        await page.reload()
    assert (served.verdict.status, served.verdict.passed) == ("completed", passed)


async def test_the_example_can_be_done_by_keyboard_alone(page):
    async def tab_to(role, name):
        wanted = page.get_by_role(role, name=name).first
        for _ in range(25):
            await page.keyboard.press("Tab")
            if await wanted.evaluate("each => each === document.activeElement"):
                assert await wanted.evaluate("each => getComputedStyle(each).outlineStyle") == "solid"
                return
        pytest.fail(f"Tab never reaches {name}")

    async def type_in(typed):
        for label, text in typed.items():
            await tab_to("textbox", label)
            await page.keyboard.type(text)

    async def enter():
        async with page.expect_navigation():
            await page.keyboard.press("Enter")

    async with portal_of(EXAMPLE, page) as served:
        await type_in({"User name": "clerk", "Password": "any"})
        await enter()
        await tab_to("link", "Eligibility")
        await enter()
        await type_in({"Member ID": "HH-204811"})
        await enter()
        await tab_to("link", "Request prior authorisation")
        await enter()
        await type_in({"Diagnosis codes": "M54.5 M54.16"})
        await enter()
        await page.locator("[role=alert]:focus").wait_for()
        await tab_to("link", "CPT code: Fill this in")
        await page.keyboard.press("Enter")
        await page.keyboard.type("72148")
        await enter()
    assert served.verdict.passed


@pytest.fixture
def with_markup(tmp_path):
    """Markup in all that an author can write."""
    rule = {"decision": "need_more_info", "reason": MARKUP, "afterInfo": "denied", "afterAppeal": "approved"}
    config = {
        "name": MARKUP,
        "delay": "1 day",
        "plans": [{"id": MARKUP, "name": MARKUP}],
        "members": [{"memberId": MARKUP, "name": MARKUP}],
        "providers": [{"npi": MARKUP, "name": MARKUP, "specialty": MARKUP}],
        "rules": [rule],
    }
    fields = [{"path": "status", "expected": "approved"}]
    won = {"type": "portal-state-match", "resource_type": "prior_auth", "fields": fields}
    file = {
        "format": 1,
        "name": "Markup",
        "environment": {"name": "Clinic", "simulators": [{"name": "Payer", "type": "Payer", "config": config}]},
        "tasks": [{"name": "Appeal", "instruction": "Win it", "evals": [{"name": "Won", "criterion": won}]}],
    }
    (path := tmp_path / "markup.json").write_text(json.dumps(file))
    return path


async def test_every_page_keeps_text_as_text_and_fits_a_phone(page, with_markup):
    seen = set()

    async def look(*texts):
        await page.wait_for_load_state()
        seen.add(await page.locator("h1").inner_text())
        assert await page.locator("img, b, script").count() == 0
        assert (await page.title()).endswith(MARKUP)
        assert await page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        for text in texts:
            assert text in await page.locator("main").inner_text()

    async def wait():
        await follow(page, "Wait for the decision")
        await fill_in(page, "Wait", {})
        await look()
        await follow(page, "pa_1")

    await page.set_viewport_size(PHONE)
    async with portal_of(with_markup, page) as served:
        await look()
        await sign_in(page, MARKUP)
        await look()
        await follow(page, "Providers")
        await look(MARKUP)
        await follow(page, "Members")
        await fill_in(page, "Search", {"Name": MARKUP})
        await look(MARKUP)
        await page.get_by_role("link", name="Check eligibility").click()
        await fill_in(page, "Check eligibility", {"CPT code": "72148", "Provider NPI": MARKUP})
        await look(MARKUP)
        await follow(page, "Request prior authorisation")
        await fill_in(
            page, "Submit request", {"Diagnosis codes": MARKUP, "Date of service": MARKUP, "Clinical": MARKUP}
        )
        await look("Write the date")
        assert await page.get_by_label("Clinical").input_value() == MARKUP
        await fill_in(page, "Submit request", {"Diagnosis codes": "M54.5", "Date of service": ""})
        await wait()
        await look("More information needed", MARKUP)
        await follow(page, "Add information")
        await look()
        await fill_in(page, "Send information", {"Information": f"More {MARKUP}"})
        await wait()
        await follow(page, "Appeal")
        await look()
        await fill_in(page, "Submit appeal", {"Reason": f"Because {MARKUP}"})
        await wait()
        await look("Approved", f"More {MARKUP}", f"Because {MARKUP}")
        await follow(page, "Requests")
        await look(MARKUP)
        await page.goto(f"{served.portal_url}requests/%3Cb%3E")
        await look("<b>")
    assert len(seen) == 12
    assert served.verdict.passed


async def test_another_sites_page_cannot_submit_a_form(page):
    """It knows the address, and as it is on the same host, the browser sends the cookie."""
    async with portal_of(EXAMPLE, page) as served:
        await sign_in(page)
        typed = {"memberId": "HH-204811", "cptCode": "72148", "diagnosisCodes": "M54.5"}
        inputs = "".join(f'<input name="{name}" value="{value}">' for name, value in typed.items())
        form = f'<form method="post" action="{served.portal_url}new-request">{inputs}<button>Go</button></form>'
        with AppServer(HTMLResponse(f'{form}<iframe src="{served.portal_url}"></iframe>')) as other:
            await page.goto(other.address)
            assert await page.frames[1].get_by_text("Provider portal").count() == 0
            await page.get_by_role("button", name="Go").click()
            await page.get_by_text("did not come from this portal").wait_for()
        await page.goto(f"{served.portal_url}requests")
        assert "No request matches" in await page.locator("main").inner_text()
