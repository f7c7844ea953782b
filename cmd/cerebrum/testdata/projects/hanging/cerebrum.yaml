modules:
  - {name: shop, test: sh test.sh, source: price.sh}
runtime: {parallelism: 1}
after_run: touch hooked
