# The workloads, run beside Go and under Google Benchmark.
