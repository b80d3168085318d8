"""The container's health check. A server on stdio has no port, and is healthy for as long as it runs."""

import os
import sys
from http.client import HTTPConnection
from pathlib import Path

commands = [path.read_bytes().split(b"\0") for path in Path("/proc").glob("[0-9]*/cmdline")]
for command in (each for each in commands if b"--http" in each):
    port = command[command.index(b"--port") + 1] if b"--port" in command else os.environ.get("CEN_PORT", 8765)
    connection = HTTPConnection("127.0.0.1", int(port), timeout=5)
    connection.request("GET", "/health")
    sys.exit(connection.getresponse().status != 200)
