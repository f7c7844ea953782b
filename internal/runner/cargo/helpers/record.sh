#!/usr/bin/env bash
# Cargo starts each test program through this. It runs the program, and keeps all that it takes to run it again.
# It is for bash, since dash drops variables with names such as CARGO_BIN_EXE_my-tool.
unset CEREBRUM_BUILDING
# Nextest first asks for the names of the tests.
[ "${2:-}" = --list ] && exec "$@"
home=${0%/*}
call=$(mktemp -d "$home/calls/XXXXXX") || exit
env -0 >"$call/env"
printf '%s\0' "$PWD" "$@" >"$call/args"
# rustdoc deletes a doc test's program when it has run.
ln "$1" "$call/program" 2>/dev/null || cp "$1" "$call/program"
RUSTC_WRAPPER=$home/notice.sh "$@"
code=$?
echo "$code" >"$call/exit"
exit "$code"
