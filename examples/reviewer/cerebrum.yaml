modules:
  - name: discount
    test: python3 -m unittest
    source: discount.py
reviewers:
  - name: toy
    command: python3 review.py
