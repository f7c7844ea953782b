"""A toy reviewer. It reads a diff, and objects to any changed line that gains or loses a number or a `not`."""

import json
import re
import sys


def marks(diff: list[str], sign: str) -> list[str]:
    changed = (line for line in diff if line.startswith(sign) and not line.startswith(sign * 3))
    return sorted(re.findall(r"\d[\d.]*|\bnot\b", "".join(changed)))


def main() -> None:
    diff = sys.stdin.readlines()
    before, after = marks(diff, "-"), marks(diff, "+")
    explanation = f"{before} became {after}." if before != after else "No number or negation changed."
    print(json.dumps({"has_bug": before != after, "explanation": explanation}))


if __name__ == "__main__":
    main()
