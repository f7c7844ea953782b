modules:
  - name: shop
    test: npm test
    source: src
runtime: {parallelism: 1}
