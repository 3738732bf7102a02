"""The experiments of Larochelle, Erhan and Bengio (2007), on stand-ins. See docs/benchmarks/zero-shot.md."""
