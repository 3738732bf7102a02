"""Watching machines through a file, a pipe or a broker. See docs/deployment.md and docs/gateway.md."""
