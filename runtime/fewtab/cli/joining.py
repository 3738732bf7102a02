"""Puts predicted columns beside a query's own, so that none is lost where names collide."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from fewtab.cli.writers import Cells, Column
from fewtab.names import fold
from fewtab.reading import Columns


def beside_query(query: Columns, added: Mapping[str, Column]) -> dict[str, Column]:
    """The query's cells as written, then `added`. A query's column gives way, and gains the suffix _input."""
    own = (Cells(query.cells(name), query.is_text(name)) for name in query)
    return {**dict(zip(_unused(query, added, "_input"), own, strict=True)), **added}


def merged(groups: Sequence[Mapping[str, Column]], targets: Sequence[str]) -> dict[str, Column]:
    """The groups in turn. The first ones start with a target each, and only that column may have its name."""
    columns: dict[str, Column] = {}
    for at, group in enumerate(groups):
        target = targets[at : at + 1]
        names = [*target, *_unused(list(group)[len(target) :], [*targets, *columns], "_")]
        columns.update(zip(names, group.values(), strict=True))
    return columns


def _unused(names: Iterable[str], taken: Iterable[str], suffix: str) -> Iterator[str]:
    """Each name, with the suffix if it is taken. Names are compared as they are read, whatever their case."""
    names, taken = list(names), set(map(fold, taken))
    used = taken | set(map(fold, names))
    for name in names:
        if fold(name) in taken:
            while fold(name) in used:
                name += suffix
            used.add(fold(name))
        yield name
