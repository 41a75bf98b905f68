"""What a Python file does and imports, read without running it."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from vsbench._util.digest import digest

DECLARING = ("typing", "pydantic")
"""Modules that are imported to declare an option."""
IMPORTING = ("import_module", "__import__")


@dataclass(frozen=True)
class Syntax:
    content: str
    """A hash that ignores comments, docstrings, layout and the fields of options."""
    fields: dict[str, str]
    """A hash of each option's declaration, by "Class:field", and of each such class's bases."""
    imports: frozenset[str]
    """Dotted names, which may go on past their module. Relative ones start with dots."""
    words: frozenset[str]
    """Its attribute names, imported names and one-word strings."""


@lru_cache(512)
def read_syntax(source: bytes) -> Syntax:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # a compiled module, or one that fails when it is imported
        return Syntax(digest(source.hex()), {}, frozenset(), frozenset())
    imports, stripper = frozenset(_imports(tree)), _Stripper()
    tree = stripper.visit(tree)
    words = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
    words |= {str(node.value) for node in ast.walk(tree) if isinstance(node, ast.Constant)}
    words |= {name.rpartition(".")[2] for name in imports}
    return Syntax(digest(ast.unparse(tree)), stripper.fields, imports, frozenset(words))


def bound_names(tree: ast.AST) -> Iterator[tuple[str, str]]:
    """Each name that an import binds, with the dotted name that it stands for."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                yield alias.asname or "", alias.name
                yield "" if alias.asname else top, top
        elif isinstance(node, ast.ImportFrom):
            origin = "." * node.level + (f"{node.module}." if node.module else "")
            yield from ((alias.asname or alias.name, origin + alias.name) for alias in node.names)


def _imports(tree: ast.AST) -> Iterator[str]:
    pairs = list(bound_names(tree))
    yield from (target for _, target in pairs)
    bound = dict(pairs)
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute):
            first, _, rest = ast.unparse(node).partition(".")
            if first in bound:
                yield f"{bound[first]}.{rest}"
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(IMPORTING):
            yield from (str(name.value) for name in node.args[:1] if isinstance(name, ast.Constant))


class _Stripper(ast.NodeTransformer):
    def __init__(self) -> None:
        self.fields: dict[str, str] = {}
        self._classes: list[str] = []

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else node

    def visit_Pass(self, node: ast.Pass) -> None:
        return None

    def visit_Import(self, node: ast.Import) -> ast.AST | None:
        return None if all(alias.name in DECLARING for alias in node.names) else node

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST | None:
        return None if node.module in DECLARING else node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST | None:
        self._classes.append(node.name)
        self.generic_visit(node)
        name = ".".join(self._classes)
        self._classes.pop()
        if not node.name.endswith("Options"):
            return node
        self.fields[name] = ", ".join(map(ast.unparse, node.bases))
        for field in [item for item in node.body if isinstance(item, ast.AnnAssign)]:
            self.fields[f"{name}:{ast.unparse(field.target)}"] = digest(ast.unparse(field))
            node.body.remove(field)
        return node if node.body or node.decorator_list or node.keywords else None
