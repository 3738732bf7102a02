"""Imports point down the runtime's layers, and form no cycle."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import fewtab

ROOT = Path(fewtab.__file__).parent
LAYERS = [
    "__main__",
    "cli",
    "plotting",
    "evaluation",
    "service prediction",
    "monitor detector zero_shot regressor classifier",
    "supervised",
    "lab choosing contributions",
    "sensors",
    "estimator labels",
    "storage identity",
    "model recordings",
    "schema",
    "reading",
    "options",
    "bounds cells scaling timelines console",
    "names",
    "errors limits arrays",
]
DEPTH = {name: depth for depth, layer in enumerate(LAYERS) for name in layer.split()}


def imports(path):
    """The runtime's modules that a file imports, inside functions and for type checks too."""
    nodes = [node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.ImportFrom)]
    named = [f"{node.module}.{alias.name}" for node in nodes for alias in node.names]
    nearest = (name if name in MODULES else name.rpartition(".")[0] for name in named)
    return set(nearest) & MODULES.keys()


MODULES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.rglob("*.py")
    if path != ROOT / "__init__.py"
}
GRAPH = {module: imports(path) for module, path in MODULES.items()}


def test_imports_point_down():
    pairs = {(module.split(".")[1], other.split(".")[1]) for module in GRAPH for other in GRAPH[module]}
    assert {(a, b) for a, b in pairs if a != b and DEPTH[a] >= DEPTH[b]} == set()


def test_there_is_no_cycle():
    assert len(list(TopologicalSorter(GRAPH).static_order())) == len(MODULES)


def test_training_does_not_import_the_command_line():
    import fewtab_export
    import fewtab_train

    files = [
        path for package in (fewtab_train, fewtab_export) for path in Path(package.__path__[0]).rglob("*.py")
    ]
    assert not [path for path in files if any(name.startswith("fewtab.cli") for name in imports(path))]
