#!/bin/sh
# Checks the server against others' clients: the general scenarios of the MCP conformance suite, and the 1.x Python SDK.
# It needs Node 22, and installs both in a scratch folder. The argument is a Python that has cen-memory.
set -eu
python=${1:-.venv/bin/python}
scratch=$(mktemp -d)
server=
trap '[ -z "$server" ] || { kill "$server"; wait "$server"; } || true; rm -rf "$scratch"' EXIT

npm install --silent --ignore-scripts --prefix "$scratch" @modelcontextprotocol/conformance@0.1.16
"$python" -m venv "$scratch/sdk1"
"$scratch/sdk1/bin/pip" install --quiet "mcp>=1.24,<2"

# None of the user's own settings, which could point to their database.
for name in $(env | sed -n 's/^\(CEN_[A-Z_0-9]*\)=.*/\1/p'); do unset "$name"; done
export CEN_HOME="$scratch/home" CEN_EMBEDDER=off CEN_JUDGE=off
port=$("$python" -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
url=http://127.0.0.1:$port
"$python" -m cen_server serve --http --no-token --port "$port" &
server=$!
curl --silent --fail --retry 60 --retry-delay 1 --retry-connrefused --output /dev/null "$url/ready"

for scenario in server-initialize ping tools-list resources-list prompts-list server-sse-multiple-streams \
    dns-rebinding-protection; do
    (cd "$scratch" && node_modules/.bin/conformance server --url "$url/mcp" --scenario "$scenario")
done
"$scratch/sdk1/bin/python" "$(dirname "$0")/sdk1_client.py" "$url" "$python" -m cen_server serve
