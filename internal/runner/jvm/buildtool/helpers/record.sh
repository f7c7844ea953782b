#!/bin/sh
# Maven takes this for java and for javac. It keeps all that a call is made of, and then makes it.
home=${0%/bin/*}
real=$(cd "$home/jdk" && pwd -P)/bin/${0##*/}
call=$(mktemp -d "$home/call-XXXXXX") || exit
env -0 >"$call/env"
printf '%s\0' "$PWD" "$real" "$@" >"$call/args"
for argument; do
  case $argument in
  @*) cp "${argument#@}" "$call/argfile" ;;
  # Surefire names the directory of its settings, or before 2.20 each file.
  /*/surefire*tmp) mkdir -p "$call/files" && cp "$argument" "$call/files" ;;
  /*/surefire*) [ -d "$argument" ] && cp -R "$argument" "$call/files" ;;
  esac
done
echo "$call" >>"$home/calls"
case $0 in
*javac) exec "$real" -J-XX:TieredStopAtLevel=1 "$@" ;;
*) exec "$real" "$@" ;;
esac
