"""Whose fault is a failed request: the agent's, which is scored, or the server's, which never is?

Both mistakes corrupt a reward. If a bad request were an outage, a policy could escape a zero by sending one. If an
outage were a bad request, it would cost the policy a turn. So a failure is retried, and is laid on the request only
if it keeps happening while a request that is known to be good keeps working.
"""

import asyncio
import random
from dataclasses import dataclass
from time import monotonic

from medagentbench.ehr.remote.http import TIMED_OUT, Answer, Http
from medagentbench.errors import EhrError
from medagentbench.fhir.resource import FhirError

_TRIES_BEFORE_A_PROBE = 3
_TRIES_ON_A_FLAKY_SERVER = 12
_FLAKY_FOR_SECONDS = 300
_ROUNDS = 3
_TRIES_WHILE_THROTTLED = 6
_STRIKES_WHILE_RATIONED = 3
_MALFORMED = (400, 414, 431)
_MAY_PASS = (401, 403, 408)


@dataclass(frozen=True)
class Patience:
    """How long to wait, in seconds."""

    reply: float = 60
    probe: float = 8
    """A probe fails once the server has answered nobody for this long."""
    silence: float = 2
    """A server that has answered nobody for this long is probed, so that a hang is found before `reply` runs out."""
    pause: float = 0.1
    """The first pause before a retry. Later ones grow."""
    retry_after: float = 120
    """All the waiting that a server may ask of one request."""


class Referee:
    def __init__(self, http: Http, patience: Patience) -> None:
        self._http = http
        self._patience = patience
        self._last_heard = self._last_success = self._flaky_until = 0.0
        self._outage: Answer | None = None
        self._outage_stands_until = 0.0
        self.known_good = http.url_of("Patient?_count=1&_format=json")

    async def get(self, url: str) -> Answer:
        """A good answer, or a failure that is the request's own (some raise `FhirError`). Any other is `EhrError`."""
        await self._require_recovery()
        deadline = monotonic() + self._patience.retry_after
        for round_ in range(_ROUNDS):
            if round_:
                await self._pause(round_ + 1)
            answer = await self._persist(url, deadline, _TRIES_BEFORE_A_PROBE)
            if answer.good:
                return answer
            if (probe := await self._send(None, deadline)).good:
                if _is_refusal(answer):
                    return answer
                # The server may have come back just before the probe, so both must repeat.
                tries = _TRIES_ON_A_FLAKY_SERVER if round_ or monotonic() < self._flaky_until else 1
                answer = await self._persist(url, deadline, tries)
                if answer.good or (probe := await self._send(None, deadline)).good:
                    return answer
            if probe is TIMED_OUT:
                break
        raise self._declare_outage(probe)

    async def probe(self) -> Answer:
        """Send the known-good request. A server that is working through a queue is slow, not down."""
        request = asyncio.create_task(self._get(self.known_good))
        try:
            while not (await asyncio.wait([request], timeout=self._patience.probe))[0]:
                if self._is_silent(self._patience.probe):
                    return TIMED_OUT
            answer = request.result()
        finally:
            request.cancel()
        if answer.good and not answer.holds("Bundle"):
            return Answer(502, problem="it answers a search with no Bundle")
        return answer

    async def _persist(self, url: str, deadline: float, tries: int) -> Answer:
        answer = await self._send(url, deadline)
        for tried in range(tries - 1):
            # Repeating a request that timed out would only add to the server's load.
            if answer.good or answer is TIMED_OUT or _is_refusal(answer):
                break
            await self._pause(min(tried, 1))
            if (answer := await self._send(url, deadline)).good:
                self._flaky_until = monotonic() + _FLAKY_FOR_SECONDS
        return answer

    async def _send(self, url: str | None, deadline: float) -> Answer:
        """Send the URL, or with None the probe, and wait for as long as the server asks."""
        strikes = 0
        while True:
            last_success = self._last_success
            answer = await (self._watched(url) if url else self.probe())
            too_long = monotonic() + answer.retry_after > deadline
            if answer.status != 429:
                break
            strikes += 1
            if self._last_success != last_success:  # Others get through: requests are rationed, not all refused.
                strikes = min(strikes, _STRIKES_WHILE_RATIONED)
            if too_long or strikes == _TRIES_WHILE_THROTTLED:
                raise EhrError(f"The FHIR server at {self._http.base} keeps answering HTTP 429, too many requests")
            await asyncio.sleep(answer.retry_after)
            await self._pause(strikes - 1)
        if answer.status >= 500 and answer.retry_after:
            if too_long:
                if not (probe := await self.probe() if url else answer).good:
                    raise self._declare_outage(probe)
                raise FhirError(answer.status, "The server has put this request off. Try another.", "transient")
            await asyncio.sleep(answer.retry_after)
        return answer

    async def _watched(self, url: str) -> Answer:
        async with (await self._http.pools.current()).turns:
            request = asyncio.create_task(self._get(url))
            try:
                while not (await asyncio.wait([request], timeout=self._patience.silence))[0]:
                    if self._is_silent(self._patience.silence):
                        probe = await self.probe()
                        if probe is TIMED_OUT and not request.done():
                            raise self._declare_outage(probe)
                return request.result()
            finally:
                request.cancel()

    def _is_silent(self, seconds: float) -> bool:
        return monotonic() - self._last_heard >= seconds

    async def _get(self, url: str) -> Answer:
        answer = await self._http.get(url, self._patience.reply)
        if answer.resource:
            self._last_heard = monotonic()
        if answer.good:
            self._last_success, self._outage = monotonic(), None
        return answer

    async def _require_recovery(self) -> None:
        """Once an outage is established, later episodes need one probe to end, not every retry."""
        if self._outage is None:
            return
        if monotonic() < self._outage_stands_until:
            raise self._error(self._outage)
        if not (probe := await self.probe()).good:
            raise self._declare_outage(probe)

    def _declare_outage(self, probe: Answer) -> EhrError:
        self._outage = probe
        self._outage_stands_until = monotonic() + (self._patience.probe if probe is TIMED_OUT else 0)
        return self._error(probe)

    def _error(self, probe: Answer) -> EhrError:
        return EhrError(f"The FHIR server at {self._http.base} is not working: {probe}")

    async def _pause(self, tried: int) -> None:
        await asyncio.sleep(self._patience.pause * 2**tried * random.uniform(1, 1.5))


def _is_refusal(answer: Answer) -> bool:
    """Did the server itself read the request and turn it down? A proxy's 404 page says nothing of the request."""
    if answer.status in _MALFORMED:
        return True
    return 400 <= answer.status < 500 and answer.status not in _MAY_PASS and answer.holds("OperationOutcome")
