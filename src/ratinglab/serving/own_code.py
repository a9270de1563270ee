"""The code of a user's own model, which travels with its weights."""

import ast
import importlib.metadata
import importlib.util
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Self

from ratinglab.errors import UserError
from ratinglab.models.base import Model
from ratinglab.targets import model_class

_IMPORTING = threading.RLock()


@dataclass(frozen=True)
class OwnCode:
    """A model class, and all that importing it needs besides ratinglab.

    Attributes:
        target: As in `model._target_`.
        files: The modules that no package index has, by their paths below an import root.
        requirements: The distributions that they import, pinned.
    """

    target: str
    files: Mapping[str, bytes] = field(default_factory=dict)
    requirements: frozenset[str] = frozenset()

    @classmethod
    def of(cls, kind: type[Model]) -> Self:
        """Follow the import statements from the module of `kind`."""
        target = f"{kind.__module__}.{kind.__qualname__}"
        if target.startswith("ratinglab."):
            return cls(target)
        if kind.__module__ == "__main__" or "<locals>" in target:
            raise UserError(
                f"{target} cannot be exported from a notebook, script or function; "
                "move the class to a module of its own, and name that in model._target_"
            )
        providers = importlib.metadata.packages_distributions()
        files: dict[str, bytes] = {}
        requirements: set[str] = set()
        waiting, seen = [kind.__module__], {""}
        while waiting:
            name = waiting.pop()
            top = name.partition(".")[0]
            if name in seen or top == "ratinglab" or top in sys.stdlib_module_names:
                continue
            seen.add(name)
            if published := [one for one in providers.get(top, ()) if _published(one, top)]:
                requirements.update(map(pinned, published))
            elif spec := _find(name):
                waiting.append(name.rpartition(".")[0])
                if spec.origin and spec.origin.endswith(".py"):
                    package = "/__init__" if spec.submodule_search_locations else ""
                    source = Path(spec.origin).read_bytes()
                    files[f"{name.replace('.', '/')}{package}.py"] = source
                    waiting += _imports(source, spec.parent)
        return cls(target, files, frozenset(requirements))

    def write(self, root: Path) -> None:
        for name, source in self.files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(source)

    def load(self, root: Path) -> type[Model]:
        """The class, from the copy of `files` below `root`.

        The workspace may hold a later version of the same module, and another export a third. So
        this one is importable only while it loads and while its formula is being traced.
        """
        if not self.files:
            return model_class(self.target)
        tops = {name.partition("/")[0].removesuffix(".py") for name in self.files}
        modules: dict[str, ModuleType] = {}

        def taken_out() -> dict[str, ModuleType]:
            names = [name for name in list(sys.modules) if name.partition(".")[0] in tops]
            return {name: sys.modules.pop(name) for name in names}

        @contextmanager
        def in_place() -> Iterator[None]:
            with _IMPORTING:
                hidden = taken_out()
                sys.modules.update(modules)
                sys.path.insert(0, str(root))
                try:
                    yield
                finally:
                    sys.path.remove(str(root))
                    modules.update(taken_out())
                    sys.modules.update(hidden)

        with in_place():
            kind = model_class(self.target)
        kind.formula = in_place()(kind.formula)  # type: ignore[method-assign]
        return kind


def pinned(distribution: str) -> str:
    """A requirement for the installed version, less any local label, which no index has."""
    return f"{distribution}=={importlib.metadata.version(distribution).partition('+')[0]}"


def _published(distribution: str, top: str) -> bool:
    """Whether the module `top` is that of a distribution which came from a package index."""
    found, spec = importlib.metadata.distribution(distribution), _find(top)
    if spec is None or found.read_text("direct_url.json") or not found.read_text("RECORD"):
        return False
    place = Path(spec.origin or next(iter(spec.submodule_search_locations or [""])))
    return place.is_relative_to(str(found.locate_file("")))


def _find(name: str) -> ModuleSpec | None:
    with suppress(ImportError, ValueError):  # such as `module.function`
        return importlib.util.find_spec(name)
    return None


def _imports(source: bytes, package: str | None) -> Iterator[str]:
    """Every name in an import statement that could be a module's."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                yield from (base, *(f"{base}.{alias.name}" for alias in node.names))
