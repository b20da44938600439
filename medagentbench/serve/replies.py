"""Replies in JSON, and refusals in the one form that every route uses."""

from starlette.requests import Request
from starlette.responses import Response

from medagentbench.fhir.codec import dumps
from medagentbench.fhir.resource import FhirError
from medagentbench.serve.fhir import read_body
from medagentbench.simulators.ehr.rest.limits import check_body_size
from medagentbench.simulators.exchange import Json


class Refusal(Exception):
    """One that only HTTP has, and so has no code among the workbench's four."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.response = json_response(status, {"error": code, "message": message})
        if status == 401:
            self.response.headers["WWW-Authenticate"] = "Bearer"


def unauthorized() -> Refusal:
    return Refusal(
        401,
        "unauthorized",
        "Send `Authorization: Bearer` with the API key, or with the token of a run that has not ended",
    )


def forbidden() -> Refusal:
    return Refusal(403, "forbidden", "This token does not reach that. Keep to the addresses that came with it")


def json_response(status: int, body: Json) -> Response:
    return Response(dumps(body).encode(errors="replace"), status, media_type="application/json")


def bearer_token(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


async def body_of(request: Request) -> bytes:
    try:
        check_body_size(int(request.headers.get("content-length", 0)))
        return await read_body(request.receive)
    except FhirError as error:
        raise Refusal(error.status, "validation_error", str(error)) from None
