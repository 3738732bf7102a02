"""Training a monitor: generated machines and real logs, with faults written into them."""
