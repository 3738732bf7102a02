"""The experiments of Iwata and Kumagai (2020). See docs/benchmarks/paper.md."""
