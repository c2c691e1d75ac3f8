schema_version: provise.benchmark.v1
benchmark: scout80-draw
data_file: data.jsonl
benchmark_root: .
tasks:
  size:
    protocol: pick
  affordance:
    protocol: mask
  navigation:
    protocol: state
