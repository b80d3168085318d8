#!/bin/sh
# Checks the installation in the real Claude Code, Codex and Gemini CLI. It needs Linux, Node 20 and the models, and puts
# the hosts in a scratch folder. The first argument is a Python that has cen-memory; the others go to hosts.py.
set -eu
python=${1:-.venv/bin/python}
[ $# = 0 ] || shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

npm install --silent --prefix "$scratch" @anthropic-ai/claude-code @openai/codex @google/gemini-cli
PATH="$scratch/node_modules/.bin:$PATH" unshare -rn "$python" "$(dirname "$0")/hosts.py" "$@"
