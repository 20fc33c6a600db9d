import ast
from graphlib import TopologicalSorter

from harness import REPOSITORY

SOURCE = REPOSITORY / "scripts"


def package(module):
    """`propose` and `odcs` make contracts from files, so they stand above the code that only reads one."""
    parts = module.split(".")
    return ".".join(parts[: 3 if parts[2:3] in (["propose"], ["odcs"]) else 2])


def test_no_module_or_package_imports_itself_by_way_of_another():
    files = {
        ".".join(f.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): f for f in SOURCE.rglob("*.py")
    }
    modules, packages = {}, {}
    for module, file in files.items():
        imports = [node for node in ast.walk(ast.parse(file.read_text())) if isinstance(node, ast.ImportFrom)]
        names = [(f"{node.module}.{name.name}", node.module) for node in imports for name in node.names]
        modules[module] = {inner if inner in files else outer for inner, outer in names} & files.keys()
        packages.setdefault(package(module), set()).update({*map(package, modules[module])} - {package(module)})
    for graph in (modules, packages):
        assert len(list(TopologicalSorter(graph).static_order())) > 10


def test_no_module_is_loose_and_no_file_is_a_link():
    assert {file.stem for file in SOURCE.glob("weir/*.py")} == {"__init__", "cli", "errors", "plugin"}
    assert [file for file in SOURCE.rglob("*") if file.is_symlink()] == []
