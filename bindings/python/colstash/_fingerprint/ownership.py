"""Tells the user's own code from that of the standard library and of installed packages."""

import glob
import os
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec
from types import FrameType, FunctionType
from typing import Any

from colstash._fingerprint.attributes import about_class, instance_dict

_HEAP_TYPE = 1 << 9
_INSTALLED = frozenset({"site-packages", "dist-packages"})
# spark-submit imports the last two from archives, which do not look installed.
_NEVER_OWNED = frozenset({"colstash", "py4j", "pyspark"})
_STANDARD = tuple(
    os.path.join(os.path.realpath(directory), "")
    for directory in (sysconfig.get_path("stdlib"), os.path.dirname(os.__file__))
)


class Ownership:
    """The package that calls colstash is the user's too, even if it is installed."""

    def __init__(self) -> None:
        frame: FrameType | None = sys._getframe()
        while frame is not None and _package(frame.f_globals) == "colstash":
            frame = frame.f_back
        self._caller = None if frame is None else _package(frame.f_globals)
        self._files: dict[tuple[str, str], bool] = {}
        self._classes: dict[int, tuple[type, bool]] = {}

    def owns_function(self, value: object) -> bool:
        """False for what is not a function."""
        return type(value) is FunctionType and self.owns_namespace(value.__globals__)

    def owns_class(self, kind: type) -> bool:
        if id(kind) not in self._classes:
            self._classes[id(kind)] = kind, self._owns_class(kind)
        return self._classes[id(kind)][1]

    def owns_namespace(self, namespace: Mapping[str, Any]) -> bool:
        """Whether these are the globals of one of the user's modules, or of a notebook."""
        package = _package(namespace)
        # Modules that an extension makes have no file, so they go with their package.
        for names in (namespace, instance_dict(sys.modules.get(package))):
            if isinstance(file := names.get("__file__"), str):
                return self._owns_file(package, file)
            if isinstance(spec := names.get("__spec__"), ModuleSpec):
                return self._owns_spec(spec)
            if package == "__main__":
                break
        return True

    def find_modules(self, name: str) -> Iterator[ModuleSpec]:
        """The user's modules that importing `name` would run, outermost first. Imports nothing."""
        finders = [finder for finder in sys.meta_path if hasattr(finder, "find_spec")]
        parts = name.split(".")
        path = None
        for depth in range(1, len(parts) + 1):
            found = (finder.find_spec(".".join(parts[:depth]), path) for finder in finders)
            spec = next(filter(None, found), None)
            if spec is None or not self._owns_spec(spec):
                return
            yield spec
            if (path := spec.submodule_search_locations) is None:
                return

    def _owns_class(self, kind: type) -> bool:
        if not about_class(kind, "__flags__") & _HEAP_TYPE:
            return False
        members = about_class(kind, "__dict__")
        name = members.get("__module__")
        if name == "__main__":  # Under a profiler, the module of that name is the profiler's.
            return True
        module = sys.modules.get(name) if isinstance(name, str) else None
        if name in ("builtins", "types", "abc"):  # Where classes that are made by a call end up.
            return "__dataclass_fields__" in members or any(
                map(self.owns_function, members.values())
            )
        return self.owns_namespace({"__name__": name} if module is None else instance_dict(module))

    def _owns_spec(self, spec: ModuleSpec) -> bool:
        if spec.origin in ("built-in", "frozen"):
            return False
        places = [spec.origin] if spec.origin else spec.submodule_search_locations or []
        package = spec.name.partition(".")[0]
        return not places or any(self._owns_file(package, place) for place in places)

    def _owns_file(self, package: str, file: str) -> bool:
        if (package, file) not in self._files:
            if package in _NEVER_OWNED or file.endswith(tuple(EXTENSION_SUFFIXES)):
                owned = False
            elif _is_installed(package, file):
                owned = package == self._caller
            else:
                is_standard = package in sys.stdlib_module_names
                owned = not (is_standard and os.path.realpath(file).startswith(_STANDARD))
            self._files[package, file] = owned
        return self._files[package, file]


def _is_installed(package: str, file: str) -> bool:
    """`pip install --target` puts packages anywhere, each beside its metadata."""
    if _INSTALLED.intersection(file.split(os.sep)):
        return True
    directory, found, _ = file.rpartition(f"{os.sep}{package}{os.sep}")
    return bool(found and glob.glob(f"{glob.escape(package)}-*.dist-info", root_dir=directory))


def _package(namespace: Mapping[str, Any]) -> str:
    """The top-level package. That of `python -m package.module` is only in its spec."""
    spec = namespace.get("__spec__")
    name = spec.name if isinstance(spec, ModuleSpec) else namespace.get("__name__")
    return name.partition(".")[0] if isinstance(name, str) else ""
