"""A scripted OpenAI-compatible server on loopback.

with ModelServer(lambda request: "FINISH([])") as server:
    run_against(server.url)
"""

import asyncio
import inspect
import json
import socket
import threading
from typing import Any, NamedTuple

from aiohttp import web

INPUT_TOKENS, OUTPUT_TOKENS = 100, 10


class Raw(NamedTuple):
    """An answer sent as it is. Clients are told to retry at once."""

    status: int
    body: Any = ""


def refusal(status, message="Scripted fault", code=None):
    return Raw(status, {"error": {"message": message, "type": "scripted", "code": code}})


HANG = object()  # Never answer.
DROP = object()  # Close the connection.


class ModelServer:
    """`script` takes a request's JSON, and may be async. It returns text, a message, a `Raw`, `HANG` or `DROP`.

    A message may carry a `finish_reason`. With `key` or `model`, any other is refused as OpenAI refuses it.
    """

    def __init__(self, script, delay=0.0, key=None, model=None, record=True):
        self.script, self.delay, self.key, self.model = script, delay, key, model
        self.requests = []
        self.unknown_paths = []
        self._record = record
        self._socket = socket.create_server(("127.0.0.1", 0), backlog=2048)
        self.origin = f"http://127.0.0.1:{self._socket.getsockname()[1]}"
        self.url = f"{self.origin}/v1"
        self._loop = asyncio.new_event_loop()
        self._stop = asyncio.Event()
        self._thread = threading.Thread(target=self._loop.run_until_complete, args=[self._serve()], daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()
        self._loop.close()

    async def _serve(self):
        app = web.Application(client_max_size=2**28)
        app.router.add_post("/v1/chat/completions", self._chat)
        app.router.add_get("/v1/models/{model:.+}", self._describe)
        app.router.add_route("*", "/{path:.*}", self._not_found)
        runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05)
        await runner.setup()
        await web.SockSite(runner, self._socket, backlog=2048).start()
        await self._stop.wait()
        await runner.cleanup()

    async def _describe(self, request):
        return web.json_response({"id": request.match_info["model"], "object": "model", "created": 0, "owned_by": "us"})

    async def _not_found(self, request):
        self.unknown_paths.append(request.path)
        return _send(refusal(404, "Not found"))

    async def _chat(self, request):
        body = json.loads(await request.read())
        if self._record:
            self.requests.append(body)
        if self.key and (sent := request.headers.get("Authorization")) != f"Bearer {self.key}":
            return _send(refusal(401, f"Incorrect API key provided: {sent}", "invalid_api_key"))
        if self.model and body["model"] != self.model:
            return _send(refusal(404, f"The model `{body['model']}` does not exist", "model_not_found"))
        due = self._loop.time() + self.delay
        reply = self.script(body)
        if inspect.isawaitable(reply):
            reply = await reply
        await asyncio.sleep(due - self._loop.time())
        if reply is DROP:
            request.transport.abort()
        if reply is DROP or reply is HANG:
            await self._stop.wait()
            return web.Response(status=503)
        return _send(reply) if isinstance(reply, Raw) else _completion(body, reply)


def _send(raw):
    text = raw.body if isinstance(raw.body, str) else json.dumps(raw.body)
    return web.Response(status=raw.status, text=text, content_type="application/json", headers={"retry-after-ms": "1"})


def _completion(request, reply):
    message = {"role": "assistant", **(reply if isinstance(reply, dict) else {"content": reply})}
    finish = message.pop("finish_reason", "tool_calls" if message.get("tool_calls") else "stop")
    head = {"id": "chatcmpl-scripted", "created": 0, "model": request["model"]}
    usage = {
        "prompt_tokens": INPUT_TOKENS,
        "completion_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    if not request.get("stream"):
        choice = {"index": 0, "message": message, "finish_reason": finish}
        return web.json_response(head | {"object": "chat.completion", "choices": [choice], "usage": usage})
    if message.get("tool_calls"):
        message["tool_calls"] = [{"index": index, **call} for index, call in enumerate(message["tool_calls"])]
    head["object"] = "chat.completion.chunk"
    chunks = [
        head | {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        head | {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage},
    ]
    events = [*map(json.dumps, chunks), "[DONE]"]
    return web.Response(text="".join(f"data: {event}\n\n" for event in events), content_type="text/event-stream")
