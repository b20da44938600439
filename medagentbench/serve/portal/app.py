"""One session's portal. Each form becomes the request that a program would have sent, so both leave the same log.

portal = Portal(payer, partial(session.send, payer))
response = await portal(Request("GET", "members?name=Okafor", base="http://127.0.0.1:8000/SECRET/portal/"))

It checks no key: whoever serves it keeps its address secret. Signing in is part of the simulation.
"""

from collections.abc import Awaitable, Callable
from secrets import compare_digest, token_urlsafe
from typing import Any
from urllib.parse import quote, unquote

from medagentbench.core.simulator import Request, Response
from medagentbench.fhir.codec import loads_rendered
from medagentbench.serve.portal import forms
from medagentbench.serve.portal.forms import Form
from medagentbench.serve.portal.visit import Visit, render, stylesheet
from medagentbench.simulators.fields import Json
from medagentbench.simulators.operations import Operation
from medagentbench.simulators.payer.simulator import PayerSimulator

Send = Callable[[Request], Awaitable[Response]]


class Portal:
    def __init__(self, payer: PayerSimulator, send: Send) -> None:
        """`send` passes a request to `payer` through its session."""
        self._payer = payer
        self._send = send
        self._can_wait = forms.WAIT.operation in payer.operations
        self._form_token = token_urlsafe(24)  # Another site's page can post here, but can't read this.
        self._users: dict[str, str] = {}  # By cookie.
        self._filed: dict[str, str] = {}  # The id that each body posted as a new request got.

    async def __call__(self, request: Request) -> Response:
        visit = Visit.of(request)
        if request.method not in ("GET", "POST"):
            refusal = self._problem(visit, 405, "These pages take GET and POST.")
            return refusal._replace(headers={**refusal.headers, "Allow": "GET, POST"})
        if visit.path == "style.css":
            return stylesheet()
        if visit.is_post and not _same(visit.typed.get("token", ""), self._form_token):
            return self._problem(visit, 403, "That form did not come from this portal, so nothing was done.")
        if visit.path == "sign-in":
            return self._sign_in(visit)
        if visit.cookie not in self._users:
            return visit.redirect("sign-in")
        return await self._signed_in(visit)

    async def _signed_in(self, visit: Visit) -> Response:
        match [unquote(step) for step in visit.path.split("/")], visit.is_post:
            case [""], False:
                return self._page(visit, "home")
            case ["sign-out"], True:
                del self._users[visit.cookie]
                return visit.redirect("sign-in")
            case ["members"], False:
                return await self._answered_form(visit, "members", forms.MEMBERS, is_sent=bool(visit.typed))
            case ["providers"], False:
                return await self._answered_form(visit, "providers", forms.PROVIDERS, is_sent=True)
            case ["eligibility"], _:
                return await self._answered_form(visit, "eligibility", forms.ELIGIBILITY, visit.is_post)
            case ["wait"], _ if self._can_wait:
                return await self._answered_form(visit, "wait", forms.WAIT, visit.is_post)
            case ["requests"], False:
                return await self._answered_form(visit, "requests", forms.REQUESTS, is_sent=True)
            case ["new-request"], _:
                return await self._new_request(visit)
            case ["requests", request_id], False:
                return await self._request(visit, request_id)
            case ["requests", request_id, "information"], _:
                return await self._change(visit, "information", forms.INFORMATION, id=request_id)
            case ["requests", request_id, "appeal"], _ if forms.APPEAL.operation in self._payer.operations:
                return await self._change(visit, "appeal", forms.APPEAL, id=request_id)
        return self._problem(visit, 404, "There is no such page.")

    def _sign_in(self, visit: Visit) -> Response:
        login = self._payer.portal_login
        username, password = (visit.typed.get(each.name, "").strip() for each in forms.SIGN_IN)
        shown: Json = {"inputs": forms.SIGN_IN, "is_open": login is None}
        if not visit.is_post:
            return self._page(visit, "sign_in", **shown)
        if blank := [each.name for each in forms.SIGN_IN if not visit.typed.get(each.name, "").strip()]:
            return self._page(visit, "sign_in", 400, problems=dict.fromkeys(blank, "Fill this in"), **shown)
        if login and (username.casefold(), password) != (login.username.casefold(), login.password):
            return self._page(visit, "sign_in", 400, message="The user name or the password is wrong", **shown)
        self._users[cookie := token_urlsafe(24)] = username[:100]
        return visit.redirect("", cookie)

    async def _answered_form(self, visit: Visit, page: str, form: Form, is_sent: bool) -> Response:
        """A form whose answer is shown on its own page."""
        if not is_sent:
            return self._page(visit, page, form=form)
        status, answer = await self._ask(form.operation, arguments := form.arguments(visit.typed))
        if status >= 400:
            return self._refused(visit, page, form, arguments, status, answer)
        return self._page(visit, page, form=form, answer=answer)

    async def _new_request(self, visit: Visit) -> Response:
        """Each showing of the form has its own `copy`, so the same body twice is a double click, and is filed once."""
        if visit.is_post and (filed := self._filed.get(visit.query)):
            return _to_request(visit, filed)
        return await self._change(visit, "new_request", forms.NEW_REQUEST)

    async def _change(self, visit: Visit, page: str, form: Form, **in_path: str) -> Response:
        """A form that leads to its request's page, so that reloading that does nothing again."""
        if not visit.is_post:
            return self._page(visit, page, form=form, id=in_path.get("id"))
        status, answer = await self._ask(form.operation, arguments := form.arguments(visit.typed) | in_path)
        if status >= 400:
            return self._refused(visit, page, form, arguments, status, answer)
        if form is forms.NEW_REQUEST:
            self._filed[visit.query] = answer["id"]
        return _to_request(visit, answer["id"])

    async def _request(self, visit: Visit, request_id: str) -> Response:
        status, answer = await self._ask(forms.OPERATION_NAMED["get_prior_auth"], {"id": request_id})
        if status >= 400:
            return self._problem(visit, status, answer["message"])
        can_add, can_appeal = self._payer.takes_information(answer["id"]), self._payer.takes_appeal(answer["id"])
        return self._page(visit, "request", request=answer, can_add=can_add, can_appeal=can_appeal)

    async def _ask(self, operation: Operation, arguments: Json) -> tuple[int, Json]:
        response = await self._send(operation.request(arguments))
        if response.headers.get("Content-Type") == "text/plain":  # Not the payer's answer: the session has ended.
            return response.status, {"message": response.text}
        return response.status, loads_rendered(response.text)

    def _refused(self, visit: Visit, page: str, form: Form, arguments: Json, status: int, answer: Json) -> Response:
        problems = form.problems(arguments) if status == 400 else {}
        message = None if problems else answer["message"]
        return self._page(visit, page, status, form=form, problems=problems, message=message, id=arguments.get("id"))

    def _problem(self, visit: Visit, status: int, message: str) -> Response:
        return self._page(visit, "problem", status, text=message)

    def _page(self, visit: Visit, page: str, status: int = 200, **values: Any) -> Response:
        common = {
            "payer": self._payer.title,
            "now": self._payer.now,
            "can_wait": self._can_wait,
            "user": self._users.get(visit.cookie),
            "token": self._form_token,
            "copy": token_urlsafe(8),
        }
        return render(visit, page, status, common | values)


def _to_request(visit: Visit, request_id: str) -> Response:
    return visit.redirect(f"requests/{quote(request_id, safe='')}")


def _same(given: str, secret: str) -> bool:
    return compare_digest(given.encode(), secret.encode())
