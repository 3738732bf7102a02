"""The C that emx-onnx-cgen makes of a graph, fitted to a microcontroller.

The generator gives every intermediate value its own place on the stack, and its weights public names.
"""

import math
import re
from collections import Counter
from typing import NamedTuple

import onnx
from emx_onnx_cgen.compiler import Compiler, CompilerOptions

FUNCTION = "run_graph"
_BYTES = {"double": 8, "int64_t": 8, "float": 4, "int32_t": 4, "bool": 1}
_ARRAY = r"(\w+) (\w+)((?:\[\d+\])+)"
_TEMPORARY, _WEIGHT = re.compile(rf"    {_ARRAY};"), re.compile(rf"const EMX_UNUSED {_ARRAY} =")
_CALL = re.compile(r"    (node\w+)\((.*)\);")
_DEFINITION = re.compile(r"^EMX_NODE_FN void (\w+)(\(.*?^\}\n)", re.M | re.S)
_ONLY_RESHAPES = ("_unsqueeze", "_squeeze", "_reshape", "_identity")


class Body(NamedTuple):
    """`text` defines the static FUNCTION, which takes the graph's inputs and then its outputs."""

    text: str
    constant_bytes: int
    temporary_bytes: int
    steps: int


class _Array(NamedTuple):
    type: str
    size: int


class _Call(NamedTuple):
    function: str
    arguments: list[str]


def c_body(model: onnx.ModelProto) -> Body:
    options = CompilerOptions(model_name=FUNCTION, large_temp_threshold_bytes=0, large_weight_threshold=0)
    text = Compiler(options).compile(_for_one_row(model))
    text = re.sub(r"^(/\*.*?\*/|extern const [^\n]*)\n", "", text, flags=re.M | re.S)
    definitions, entry = text.split(f"_Bool {FUNCTION}_load")[0], text.split(f"\nvoid {FUNCTION}")[1]
    signature, *lines, _ = entry.strip().splitlines()
    temporaries = _arrays(_TEMPORARY, entry)
    calls = [_Call(found[1], found[2].split(", ")) for found in map(_CALL.fullmatch, lines) if found]
    assert len(temporaries) + len(calls) == len(lines), "The generator's output has a new form."
    calls = _without_copies(calls, temporaries)
    places, sizes = _shared_places(calls, temporaries)
    functions = _DEFINITION.findall(definitions)
    first_alike = {code: name for name, code in reversed(functions)}
    chosen = {name: first_alike[code] for name, code in functions}
    used = {chosen[call.function] for call in calls}
    definitions = _DEFINITION.sub(lambda found: found[0] * (found[1] in used), definitions)
    lines = [f"    {type} {type}s[{size}];" for type, size in sizes.items()] + [
        f"    {chosen[function]}({', '.join(f'(void *){places.get(name, name)}' for name in arguments)});"
        for function, arguments in calls
    ]
    text = _WEIGHT.sub(r"static \g<0>", definitions) + "\n".join(
        [f"static void {FUNCTION}{signature}", *lines, "}"]
    )
    passed = {name for call in calls for name in call.arguments}
    return Body(
        re.sub(r"\n{3,}", "\n\n", text).strip(),
        sum(_BYTES[type] * size for name, (type, size) in _arrays(_WEIGHT, text).items() if name in passed),
        sum(_BYTES[type] * size for type, size in sizes.items()),
        len(calls),
    )


def _for_one_row(model: onnx.ModelProto) -> onnx.ModelProto:
    fixed = onnx.ModelProto()
    fixed.CopyFrom(model)
    for value in (*fixed.graph.input, *fixed.graph.output):
        value.type.tensor_type.shape.dim[0].dim_value = 1
    return fixed


def _arrays(pattern: re.Pattern[str], text: str) -> dict[str, _Array]:
    return {
        name: _Array(type, math.prod(map(int, re.findall(r"\d+", shape))))
        for type, name, shape in pattern.findall(text)
    }


def _without_copies(calls: list[_Call], temporaries: dict[str, _Array]) -> list[_Call]:
    """A value that is only reshaped stays where it is."""
    originals: dict[str, str] = {}
    kept = []
    for function, arguments in calls:
        arguments = [originals.get(name, name) for name in arguments]
        if function.endswith(_ONLY_RESHAPES) and arguments[-1] in temporaries:
            originals[arguments[-1]] = arguments[0]
        else:
            kept.append(_Call(function, arguments))
    return kept


def _shared_places(calls: list[_Call], temporaries: dict[str, _Array]) -> tuple[dict[str, str], Counter[str]]:
    """A place for each temporary in one array for each type, and those arrays' sizes.

    Largest first, each takes the lowest place that is free from its first use to its last.
    """
    lives: dict[str, tuple[int, int]] = {}
    for step, call in enumerate(calls):
        for name in filter(temporaries.__contains__, call.arguments):
            lives[name] = lives.get(name, (step,))[0], step
    taken: list[set[tuple[str, int, int]]] = [set() for _ in calls]
    places, sizes = {}, Counter[str]()
    for name in sorted(lives, key=lambda name: -temporaries[name].size):
        (type, size), during, start = temporaries[name], taken[lives[name][0] : lives[name][1] + 1], 0
        for other, low, high in sorted(set().union(*during)):
            if other == type and low < start + size:
                start = max(start, high)
        for occupied in during:
            occupied.add((type, start, start + size))
        places[name], sizes[type] = f"&{type}s[{start}]", max(sizes[type], start + size)
    return places, sizes
