"""An outside agent that repeats the calls of a chat, through MCP or through plain FHIR. It is also a program:

python outside_agent.py mcp|fhir FILE    # FILE holds each task's calls, by its prompt
"""

import json
import os
import sys
from http.client import HTTPConnection
from urllib.parse import quote, urlsplit

FHIR_TOOLS = {"search", "read", "create", "update", "finish"}


def calls_in(messages):
    calls = [call["function"] for message in messages for call in message.get("tool_calls") or ()]
    return [(call["name"], json.loads(call["arguments"])) for call in calls]


def _as_read(change, pages):
    for page in map(json.loads, reversed(pages)):
        for record in (page, *(entry["resource"] for entry in page.get("entry", ()))):
            if (record["resourceType"], record.get("id")) == (change["resourceType"], change["id"]):
                return record
    return {}


class Client:
    def __init__(self, mcp_url, fhir_url, finish_url):
        self.mcp_url, self.fhir_url, self.finish_url = mcp_url, fhir_url, finish_url
        self._connection = HTTPConnection(urlsplit(mcp_url).netloc)

    def send(self, method, url, body=None):
        target = quote(url[url.index("/", len("http://")) :], safe="/?&=%:,|+")
        sent = body if isinstance(body, bytes | None) else json.dumps(body).encode()
        self._connection.request(method, target, sent, {"Content-Type": "application/json"})
        response = self._connection.getresponse()
        return response.status, response.read().decode()

    def rpc(self, method, **params):
        _, text = self.send("POST", self.mcp_url, {"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        return json.loads(text)

    def mcp(self, calls):
        self.rpc("initialize", protocolVersion="2025-06-18")
        self.send("POST", self.mcp_url, {"jsonrpc": "2.0", "method": "notifications/initialized"})
        self.rpc("tools/list")
        for name, arguments in calls:
            self.rpc("tools/call", name=name, arguments=arguments)
        self.close()

    def fhir(self, calls):
        """Where the tool `update` takes only what changes, a PUT takes the whole record, as it was read."""
        pages = []
        for name, arguments in calls:
            value = next(iter(arguments.values()), [])
            if name == "finish":
                self.send("POST", self.finish_url, {"answer": value})
            elif name == "create":
                self.send("POST", self.fhir_url + value["resourceType"], value)
            elif name == "update":
                self.send(
                    "PUT", f"{self.fhir_url}{value['resourceType']}/{value['id']}", _as_read(value, pages) | value
                )
            else:
                pages.append(self.send("GET", self.fhir_url + value.split("/fhir/")[-1])[1])
        self.close()

    def close(self):
        self._connection.close()


if __name__ == "__main__":
    front, path = sys.argv[1:]
    client = Client(*(os.environ.get(f"MEDAGENTBENCH_{name}_URL") for name in ("MCP", "FHIR", "FINISH")))
    with open(path) as file:  # noqa: PTH123  (pathlib is slow to import)
        getattr(client, front)(json.load(file)[sys.stdin.read()])
