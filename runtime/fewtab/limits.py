"""The largest inputs that fewtab takes. Past them it refuses, before doing any work."""

MAX_COLUMNS = 10_000
MAX_CLASSES = 1_000
MAX_RESPONSES = 1_000
MAX_LINE_BYTES = 1 << 20
