"""docs/architecture.md is true of the source. import-linter holds the folders to their order."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parent.parent
SOURCE = ROOT / "src/stackbuild"
PAGE = (ROOT / "docs/architecture.md").read_text()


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


def test_the_table_lists_every_folder_once():
    table = PAGE.partition("| folder | job |")[2].partition("\n\n")[0]
    cells = [row.split("|")[1] for row in table.strip().splitlines()]
    listed = [name.removesuffix(".py") for cell in cells for name in re.findall(r"`(.+?)`", cell)]
    below = [module.split(".") for module in imports() if module.startswith(("core.", "features."))]
    assert sorted(listed) == sorted({"cli", *("/".join(parts[:2]) for parts in below)})


def test_no_modules_import_each_other():
    graph = imports()
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph)


def test_the_files_that_the_page_names_exist():
    named = re.findall(r"`([\w/]+\.py)`", PAGE)
    assert named
    assert [name for name in named if not (SOURCE / name).exists()] == []


def test_the_names_that_the_page_places_in_a_file_are_there():
    placed = re.findall(r"`(?:\w+\.)?(\w+)`,? in\s`([\w/]+\.py)`", PAGE)
    assert placed
    assert [pair for pair in placed if pair[0] not in (SOURCE / pair[1]).read_text()] == []
