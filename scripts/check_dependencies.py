"""Fails on a dependency cycle between modules or object files: check_dependencies.py BUILD

A module is a directory of src/. An object file depends on those that define its undefined symbols,
and a module also depends on those whose headers it includes.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

Graph = dict[str, set[str]]


def list_objects(root: Path, build_directory: Path) -> dict[str, Path]:
    """Maps each source of src/ and cli/, relative to `root`, to its object file."""
    objects = {}
    for entry in json.loads((build_directory / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        output = re.search(r" -o (\S+)", entry["command"])
        if output and any(source.is_relative_to(root / name) for name in ("src", "cli")):
            objects[str(source.relative_to(root))] = Path(entry["directory"], output[1])
    return objects


def build_object_graph(objects: dict[str, Path]) -> Graph:
    definitions: dict[str, str] = {}
    references: Graph = defaultdict(set)
    for source, path in objects.items():
        listing = subprocess.check_output(["nm", "--extern-only", "-P", path], text=True)
        for symbol, kind, *_ in map(str.split, listing.splitlines()):
            if kind == "U":
                references[source].add(symbol)
            elif kind in "BDRT":
                definitions[symbol] = source
    return {
        source: {definitions[symbol] for symbol in references[source] if symbol in definitions}
        for source in objects
    }


def get_module(source: str) -> str:
    return source.removeprefix("src/").split("/")[0]


def build_module_graph(root: Path, object_graph: Graph) -> Graph:
    graph: Graph = defaultdict(set)
    for source, dependencies in object_graph.items():
        graph[get_module(source)] |= set(map(get_module, dependencies))
    for path in (root / "src").rglob("*.[ch]*"):
        included = re.findall(r'^#include "(\w+)/', path.read_text(), re.MULTILINE)
        graph[get_module(str(path.relative_to(root)))] |= set(included)
    return {module: dependencies - {module} for module, dependencies in graph.items()}


def find_shortest_cycle(graph: Graph, start: str) -> list[str]:
    """Returns the nodes from `start` back to it, by breadth-first search; [] if there are none."""
    paths, visited = [[start]], set()
    for path in paths:
        for node in sorted(graph.get(path[-1], ())):
            if node == start:
                return [*path, node]
            if node not in visited:
                visited.add(node)
                paths.append([*path, node])
    return []


def find_cycles(graph: Graph) -> list[list[str]]:
    """Returns at least one cycle through each node that is on one."""
    cycles: list[list[str]] = []
    for node in sorted(graph):
        if not any(node in cycle for cycle in cycles):
            cycles += filter(None, [find_shortest_cycle(graph, node)])
    return cycles


def main() -> None:
    root = Path.cwd()
    object_graph = build_object_graph(list_objects(root, Path(sys.argv[1])))
    cycles = find_cycles(build_module_graph(root, object_graph)) + find_cycles(object_graph)
    for cycle in cycles:
        print("dependency cycle:", " -> ".join(cycle))
    sys.exit(bool(cycles))


if __name__ == "__main__":
    main()
