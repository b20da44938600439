"""The real FHIR server behind a front that a test can make misbehave."""

import inspect
import json

from medagentbench.ehr.remote.faults import Patience
from medagentbench.ehr.remote.server import RemoteEhr
from tests.support.fhir_server import FhirServer

BRISK = Patience(pause=0.002)


class FaultyServer(FhirServer):
    """`fault(url)` returns None to let a request through, or `(status, body)` or `(status, body, headers)`.

    `rewrite(text)` changes the real server's replies.
    """

    fault = rewrite = None

    def client(self, patience=BRISK):
        return RemoteEhr(self.base, patience)

    async def answer(self, scope, receive, send):
        self.headers = {name.decode(): value.decode() for name, value in scope["headers"]}
        reply = self.fault(f"{scope['raw_path'].decode()}?{scope['query_string'].decode()}") if self.fault else None
        if inspect.isawaitable(reply):
            reply = await reply
        status, body, *more = reply or await self._real_reply(scope, receive)
        headers = [(name.encode(), value.encode()) for name, value in dict(*more).items()]
        await send({"type": "http.response.start", "status": status, "headers": headers})
        await send(
            {"type": "http.response.body", "body": (body if isinstance(body, str) else json.dumps(body)).encode()}
        )

    async def _real_reply(self, scope, receive):
        sent = []

        async def keep(message):
            sent.append(message)

        await self.fhir(scope, receive, keep)
        text = sent[1]["body"].decode()
        return sent[0]["status"], self.rewrite(text) if self.rewrite else text


def in_turn(*replies):
    """A fault that gives these replies, one a request, and then lets all through."""
    remaining = iter(replies)
    return lambda url: next(remaining, None)


def only_for(word, reply):
    return lambda url: reply if word in url else None
