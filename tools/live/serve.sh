#!/bin/sh
# serve.sh TOOLS COMMAND... runs a command while llama.cpp serves a small model on loopback, at the
# address in $LIVE_URL. The first use downloads 3.4 GB. Set LIVE_GGUF to serve another model's file.
set -eu
tools=$1
shift
here=$(dirname "$0")
model=HuggingFaceTB/SmolLM2-1.7B-Instruct
gguf=${LIVE_GGUF:-$tools/live/model.gguf}
port=${LIVE_PORT:-18089}

for name in $(env | sed -n 's/^\(\(ANTHROPIC_\|OPENAI_\|CLAUDE\)[A-Za-z0-9_]*\)=.*/\1/p'); do
  unset "$name"
done

mkdir -p "$tools/live"
[ -x "$tools/llama/bin/llama-server" ] ||
  micromamba create --quiet --yes --prefix "$tools/llama" --channel conda-forge 'llama.cpp=9222=cpu*'
if [ ! -f "$gguf" ]; then
  "$tools/python/bin/python" "$here/to_gguf.py" "$model" "$tools/live/full.gguf"
  "$tools/llama/bin/llama-quantize" "$tools/live/full.gguf" "$gguf.part" Q4_0 >/dev/null
  mv "$gguf.part" "$gguf"
  rm "$tools/live/full.gguf"
fi

"$tools/llama/bin/llama-server" --model "$gguf" --alias live --host 127.0.0.1 --port "$port" \
  --ctx-size 8192 --parallel 1 --temp 0.3 --seed 1 >"$tools/live/server.log" 2>&1 &
server=$!
trap 'kill "$server"' EXIT
until grep -q 'listening on' "$tools/live/server.log" && curl --silent --fail --output /dev/null "http://127.0.0.1:$port/health"; do
  kill -0 "$server" || { trap - EXIT; cat "$tools/live/server.log" >&2; exit 1; }
  sleep 1
done
LIVE_URL="http://127.0.0.1:$port/v1" "$@"
