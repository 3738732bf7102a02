"""Finds the files of tables, and their families."""

from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path

from fewtab.errors import InputError
from fewtab.reading import read_table

TEXT = {".csv", ".tsv", ".tab", ".txt", ".dat", ".log", ".lvm", ".json", ".jsonl", ".ndjson", ".arff"}
SUFFIXES = TEXT | {".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".gz"}


def table_files(source: Path) -> list[Path]:
    """A file itself, or the tables at any depth in a folder, without hidden files and lock files."""
    if not source.exists():
        raise InputError(f'\'{source}\' is not a file, a folder, "generated" or "openml".')
    if not source.is_dir():
        return [source]
    found = [
        path
        for path in sorted(source.rglob("*"))
        if path.suffix.lower() in SUFFIXES
        and path.is_file()
        and not any(part.startswith((".", "~$")) for part in path.relative_to(source).parts)
    ]
    if not found:
        raise InputError(f"The folder {source} holds no tables ({', '.join(sorted(SUFFIXES))}).")
    return found


def matching(files: Sequence[Path], globs: Sequence[str]) -> list[Path]:
    """The files that a glob matches by name, with or without the suffix, or by the end of their path."""
    found: set[Path] = set()
    for glob in globs:
        matches = {p for p in files if fnmatch(p.stem, glob) or (glob and p.absolute().match(glob))}
        if not matches:
            raise InputError(f"--holdout '{glob}' matches none of the files.")
        found |= matches
    return sorted(found)


def read_families(index: Path) -> dict[str, str]:
    table = read_table(index, defer=True)
    if not {"name", "family"} <= table.keys():
        raise InputError(f"{index} needs the columns 'name' (of a file) and 'family'.")
    return dict(zip(table.text("name"), table.text("family"), strict=True))
