"""What `--http` serves: a page that shows the machines, and their metrics."""
