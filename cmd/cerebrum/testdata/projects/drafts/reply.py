"""A model for `provider: command`. Its name lists the files of drafts/ to reply with, one a round.
A draft's first line is its path. Prompts are added to $OUTSIDE/prompts."""
import json
import os
import sys

prompt = sys.stdin.read()
with open(os.environ["OUTSIDE"] + "/prompts", "a") as log:
    log.write(prompt)
names = os.environ["CEREBRUM_MODEL"].split(",")
file, _, code = open("drafts/" + names[prompt.count("It was rejected")] + ".txt").read().partition("\n")
print(json.dumps({"difference": "Five items.", "test": code, "file": file, "equivalent": not code}))
