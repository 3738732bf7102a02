import numpy as np
import pytest

from fewtab import read_table


@pytest.fixture
def save(tmp_path):
    """Writes text or bytes to a file, and gives its path."""

    def save(content, name="log.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def plain():
    """A table as lists, with None for every gap."""

    def values(column):
        return [None if value != value else value for value in np.asarray(column).tolist()]

    return lambda table: {name: values(column) for name, column in table.items()}


@pytest.fixture
def read(save, plain):
    return lambda content, **options: plain(read_table(save(content), **options))
