"""Running a monitor on a file, a pipe or a broker. See docs/deployment.md."""
