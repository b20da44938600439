"""Run in sekmet-fhir's own venv: load an NDJSON file, print the base, and serve it on loopback."""

import json
import socket
import sys
from itertools import islice
from pathlib import Path

import uvicorn
from sekmet.config import Settings
from sekmet.main import create_app

listener = socket.create_server(("127.0.0.1", 0))
listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
base = f"http://127.0.0.1:{listener.getsockname()[1]}/fhir"
# Its traffic log and simulated departments are off, so that it does nothing but search.
app = create_app(Settings(base_url=base, host="127.0.0.1", log_inbound=False, simulator={"enabled": False}))
store = app.state.ctx.store
store.listeners.clear()
with Path(sys.argv[1]).open(encoding="utf-8") as lines:
    while batch := list(islice(lines, 10_000)):
        with store.transaction():
            for line in batch:
                store.update(json.loads(line))
# Without statistics, SQLite picks a plan for its sorted searches that takes quadratic time.
store.conn.execute("ANALYZE")
print(f"{base}/", flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False)).run([listener])
