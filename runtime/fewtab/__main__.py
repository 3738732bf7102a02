"""`python -m fewtab`."""

from fewtab.cli import main

main(prog_name="fewtab")
