#!/bin/sh
# A test that runs cargo starts the compiler through this.
: >"${0%/*}/tests-build"
exec "$@"
