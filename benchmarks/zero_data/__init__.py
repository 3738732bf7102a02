"""The experiments of Larochelle, Erhan and Bengio (2007), on public stand-ins. See docs/zero-shot.md."""
