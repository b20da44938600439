"""A page that lists the workbench's runs, and for each run the page that `report --html` writes."""

import asyncio
import re
from dataclasses import replace
from importlib.resources import files

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, StrictUndefined

from medagentbench.serve.access import PAGES, caller_of, forbidden
from medagentbench.workbench.entities import RUNS
from medagentbench.workbench.saved_runs import saved_run
from medagentbench.workbench.workbench import Workbench

_HEADERS = {"Cache-Control": "no-store", "X-Frame-Options": "DENY", "Referrer-Policy": "no-referrer"}
_RUNS_A_PAGE = 100


def add_run_pages(app: FastAPI) -> None:
    for path, page in (("/", _listing), (PAGES, _listing), (f"{PAGES}/{{id}}", _report)):
        app.router.add_route(path, page, ["GET"], include_in_schema=False)


async def _listing(request: Request) -> Response:
    store = _for_the_operator(request).store
    asked = request.query_params.get("page", "1")
    number = int(asked) if re.fullmatch(r"[1-9][0-9]{0,8}", asked) else 1
    later = store.all(RUNS)[::-1][(number - 1) * _RUNS_A_PAGE :]
    runs = [run | {"title": saved_run(store, run["id"]).info.setup.suite} for run in later[:_RUNS_A_PAGE]]
    template = files("medagentbench.serve").joinpath("runs.html.jinja").read_text(encoding="utf-8")
    page = Environment(autoescape=True, undefined=StrictUndefined).from_string(template)
    return _html(page.render(runs=runs, root=PAGES, number=number, has_older=len(later) > _RUNS_A_PAGE))


async def _report(request: Request) -> Response:
    from medagentbench.reports.html_report import html_page  # Slow to import.

    run = saved_run(_for_the_operator(request).store, request.path_params["id"])
    episodes = list(run.episodes())  # The database is read on this thread alone.
    return _html(await asyncio.to_thread(html_page, replace(run, episodes=lambda: iter(episodes))))


def _for_the_operator(request: Request) -> Workbench:
    if (caller := caller_of(request)).run:
        raise forbidden()
    return caller.bench


def _html(page: str) -> Response:
    return HTMLResponse(page.encode(errors="replace"), headers=_HEADERS)
