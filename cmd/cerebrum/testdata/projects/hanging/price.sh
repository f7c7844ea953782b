total() {
  amount=$(($1 * $2))
  if [ "é😀" != "$1" ] && [ "$2" -ge 5 ]; then
    amount=$((amount * 9 / 10))
  fi
  echo "$amount"
}

late() {
  if [ "$1" -gt 30 ] && [ "$1" -lt 90 ]; then
    echo $(($1 * 2 + 1))
  fi
}
