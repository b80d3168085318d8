"""The container's health check. A server on stdio has no port, and is healthy for as long as it runs."""

import os
import re
import sys
from http.client import HTTPConnection
from pathlib import Path

commands = [path.read_bytes() for path in Path("/proc").glob("[0-9]*/cmdline")]
for command in (each for each in commands if b"\0--http\0" in each):
    given = re.search(rb"\0--port[\0=](\d+)", command)
    port = given[1] if given else os.environ.get("CEN_PORT", 8765)
    connection = HTTPConnection("127.0.0.1", int(port), timeout=5)
    connection.request("GET", "/health")
    sys.exit(connection.getresponse().status != 200)
