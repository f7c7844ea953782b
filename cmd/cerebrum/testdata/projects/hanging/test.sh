set -e
if [ -e "$OUTSIDE/hang" ]; then
  echo $$ > "$OUTSIDE/slow"
  exec sleep 300
fi
. ./price.sh
late 40 > /dev/null
[ "$(total 100 10)" = 900 ]
