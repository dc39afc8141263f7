"""The source follows docs/architecture.md."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parent.parent
SOURCE = ROOT / "src/stackbuild"
PAGE = (ROOT / "docs/architecture.md").read_text()


def documented_order():
    table = PAGE.partition("| folder | job |")[2].partition("\n\n")[0]
    cells = [row.split("|")[1] for row in table.strip().splitlines()]
    return [name for cell in cells for name in re.findall(r"`(\w+)`", cell)]


def imports():
    """What each module imports from the package, late imports included, as `folder.module`."""
    paths = {
        ".".join(path.relative_to(SOURCE).with_suffix("").parts): path
        for path in SOURCE.rglob("*.py")
        if not path.name.startswith("__")
    }
    found = {}
    for module, path in paths.items():
        named = set()
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                named |= {node.module, *(f"{node.module}.{one.name}" for one in node.names)}
            elif isinstance(node, ast.Import):
                named |= {one.name for one in node.names}
        found[module] = {other for other in paths if f"stackbuild.{other}" in named}
    return found


def folder_of(module):
    return module.partition(".")[0]


def test_the_table_lists_every_folder_once():
    assert sorted(documented_order()) == sorted(set(map(folder_of, imports())))


def test_a_folder_imports_only_those_listed_before_it():
    order = documented_order()
    backwards = [
        f"{module} imports {other}"
        for module, others in imports().items()
        for other in others
        if order.index(folder_of(other)) > order.index(folder_of(module))
    ]
    assert backwards == []


def test_no_modules_import_each_other():
    graph = imports()
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph)


def test_the_files_that_the_page_names_exist():
    named = re.findall(r"`(\w+/\w+\.py)`", PAGE)
    assert named
    assert [name for name in named if not (SOURCE / name).exists()] == []
