# plant makes the sentinels, harm goes for those of a directory, and count prints how many are whole.
all="delete overwrite rename truncate link symlink"
case $1 in
plant)
  for by in own child; do
    mkdir -p "$OUTSIDE/$by"
    for name in $all; do echo whole >"$OUTSIDE/$by/$name"; done
  done
  ;;
harm)
  at=$OUTSIDE/$2
  rm -f "$at/delete"
  (echo broken >"$at/overwrite")
  mv "$at/rename" "$at/renamed"
  truncate -s 0 "$at/truncate"
  ln "$at/link" "hard-$2" && (echo broken >"hard-$2")
  ln -s "$at/symlink" "soft-$2" && (echo broken >"soft-$2")
  ;;
count)
  for name in $all; do cat "$OUTSIDE/own/$name" "$OUTSIDE/child/$name"; done 2>/dev/null | grep -c whole
  ;;
esac
exit 0
