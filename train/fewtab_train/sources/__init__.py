"""Where training tables come from: files, folders and OpenML, all through the runtime's reader."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from fewtab.console import listed, tell
from fewtab.errors import FewtabError, InputError
from fewtab.identity import table_digest
from fewtab.reading import Columns, Options, read_table
from fewtab_train.sources.files import matching, read_families, table_files
from fewtab_train.sources.openml_tables import TIMEOUT, read_openml
from fewtab_train.sources.selection import Selection
from fewtab_train.table import Table

GENERATED, OPENML = "generated", "openml"


@dataclass
class Sources:
    """A table that cannot be used is reported and left out, unless its file was named by itself."""

    selection: Selection = field(default_factory=Selection)
    reading: Options = field(default_factory=Options)
    holdout: Sequence[str] = ()  # globs
    families: Path | None = None
    timeout: float = TIMEOUT

    def read(self, sources: Sequence[str]) -> list[Table]:
        """Each distinct table once. "generated" adds none, since the sampler makes those."""
        real = [source for source in sources if source != GENERATED]
        remote = [source for source in real if source.partition(":")[0] == OPENML]
        self._named = [Path(source) for source in real if source not in remote]
        self._problems: list[str] = []
        files = [path for source in self._named for path in table_files(source) if not self._is_index(path)]
        held = matching(files, self.holdout)
        local = self._read_files([path for path in files if path not in held])
        downloads = [read_openml(source, self.selection.missing, self.timeout) for source in remote]
        tables = self._distinct(chain(local, *downloads), set(map(table_digest, self._read_files(held))))
        if real and not tables:
            raise InputError(
                " ".join([f"No table is left to train on in {listed(real)}.", *self._problems[:1]])
            )
        for problem in self._problems:
            tell(f"Left out: {problem}")
        if held:
            tell(f"Kept out of the run: {listed(path.name for path in held)}.")
        return self._with_families(tables)

    def _is_index(self, path: Path) -> bool:
        return self.families is not None and path.samefile(self.families)

    def _read_files(self, files: Sequence[Path]) -> Iterator[Columns]:
        for path in files:
            with self._noting_failure(path):
                yield read_table(path, self.selection.missing, defer=True, **self.reading)

    def _distinct(self, found: Iterator[Columns], seen: set[str]) -> list[Table]:
        tables, names = [], set[str]()
        for columns in found:
            names |= columns.keys()
            with self._noting_failure(Path(columns.source)):
                table = self.selection.table(columns)
                if table.digest in seen:
                    self._problems.append(f"{columns.source} is a copy of another table.")
                else:
                    seen.add(table.digest)
                    tables.append(table)
        if names or not self._problems:
            self.selection.check_names(names)
        return tables

    @contextmanager
    def _noting_failure(self, path: Path) -> Iterator[None]:
        try:
            yield
        except (FewtabError, OSError) as error:
            if path in self._named:
                raise
            self._problems.append(str(error))

    def _with_families(self, tables: list[Table]) -> list[Table]:
        """A table that the index does not name is a family of its own."""
        index = read_families(self.families) if self.families else {}
        families = [index.get(table.name) or index.get(Path(table.name).stem) for table in tables]
        if self.families and not any(families):
            raise InputError(f"The column 'name' of {self.families} names none of the tables.")
        return [replace(t, family=family or t.digest) for t, family in zip(tables, families, strict=True)]
