#!/bin/sh
# Cargo starts the compiler through this for the workspace's own crates. No test needs their debug information, and the copies of
# a function may draw thousands of warnings.
exec "$@" -Cdebuginfo=0 ${CEREBRUM_LENIENT:+-Awarnings}
