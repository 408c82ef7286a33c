"""Walks from a function to all of the user's code and values that it can reach."""

import hashlib
import os
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from enum import Enum
from functools import cached_property, partial
from importlib.util import resolve_name
from types import (
    BuiltinMethodType,
    CellType,
    CodeType,
    FunctionType,
    GeneratorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
)
from typing import Any, TypeAlias

from colstash._fingerprint.attributes import (
    MISSING,
    about_class,
    class_attribute,
    class_name,
    instance_dict,
    is_a,
    stored_attributes,
)
from colstash._fingerprint.bytecode import Access, Listing, Step, parameters
from colstash._fingerprint.contents import Libraries, Reader
from colstash._fingerprint.digests import Digests
from colstash._fingerprint.functions import (
    Code,
    closure,
    defaults,
    function_name,
    short_name,
)
from colstash._fingerprint.lookup import look_up, only_writes
from colstash._fingerprint.ownership import Ownership

_Reference: TypeAlias = tuple[str, int]

_LOCATION = frozenset({"__cached__", "__file__", "__name__", "__package__", "__path__", "__spec__"})
# What Python and libraries note in a class or a module: its place, and what they derive or cache.
_BOOKKEEPING = (
    _LOCATION
    | {"__builtins__", "__dict__", "__doc__", "__firstlineno__", "__loader__", "__module__"}
    | {"__slotnames__", "__static_attributes__", "__warningregistry__", "__weakref__"}
    | {"__annotations_cache__", "_abc_impl", "_value2member_map_"}
    | {"__pydantic_core_schema__", "__pydantic_parent_namespace__", "__signature__"}
)
_SUBCLASSES = Step("attribute", "__subclasses__")


def fingerprint(
    function: Callable[..., object],
    is_followed: Callable[[str], bool] = lambda _: False,
    readers: Mapping[str, Reader] | None = None,
) -> dict[str, str]:
    """Maps a description of each thing that the function depends on to a digest of it.

    It runs none of the user's code and raises nothing. What cannot be read counts as changed.
    A stored dataset counts by its blocks, unless its name `is_followed` by the job itself.
    `readers` say what the objects of more libraries count by, under names like "numpy.ndarray".
    """
    return _Walk(is_followed, readers or {}).run(function)


class _Walk:
    """Visits the user's functions, classes and modules, each once.

    Within a value, one of them appears as its name and a number that tells it from others of that
    name. What it holds has entries of its own, so an edit shows only where it was made.
    """

    def __init__(self, is_followed: Callable[[str], bool], readers: Mapping[str, Reader]) -> None:
        self._ownership = Ownership()
        self._libraries = Libraries(self._ownership, is_followed, readers)
        self._digests = Digests(self._parts)
        self._entries: dict[str, dict[bytes, None]] = defaultdict(dict)
        self._tasks: deque[tuple[str, Callable[[], None]]] = deque()
        self._numbers: dict[str, dict[object, int]] = defaultdict(dict)
        self._alive: list[object] = []
        self._codes: dict[int, Code] = {}
        self._home: dict[str, Any] | None = None  # Globals that go by their bare names.

    def run(self, function: object) -> dict[str, str]:
        label = "the function"
        self._tasks.append((label, lambda: self._add(label, self._as_called(function))))
        while self._tasks:
            description, task = self._tasks.popleft()
            try:
                task()
            except Exception:
                self._add(description, os.urandom(16))
        return {
            description: hashlib.sha256(b"".join(digests)).hexdigest()[:32]
            for description, digests in self._entries.items()
        }

    def _add(self, description: str, *parts: object) -> None:
        printable = description.encode(errors="backslashreplace").decode()
        self._entries[printable][self._digests.of(parts)] = None

    def _visit(self, label: str, key: object, task: Callable[[int], None]) -> _Reference:
        """Plans the task if the key is new. The task holds the objects whose ids are in the key."""
        numbers = self._numbers[label]
        if key not in numbers:
            numbers[key] = len(numbers)
            self._alive.append(task)
            self._tasks.append((label, partial(task, numbers[key])))
        return label, numbers[key]

    # Values

    def _parts(self, value: Any) -> Iterator[object]:
        kind = type(value)
        if value is MISSING:
            yield "missing"
        elif kind is CodeType:
            yield from Listing(value).parts()
        elif self._ownership.owns_function(value):
            yield from (self._function(value), instance_dict(value))
        elif kind is MethodType:
            yield from self._bound(value.__func__, (value.__self__,), {})
        elif kind is partial:
            yield from self._bound(value.func, value.args, value.keywords)
        elif kind is GeneratorType:
            yield from self._generator(value)
        elif is_a(value, BuiltinMethodType, MethodWrapperType):
            yield value.__name__
            if not only_writes(value.__self__, (Step("attribute", value.__name__),)):
                yield value.__self__
        elif is_a(value, type):
            yield self._class(value)
        elif is_a(value, ModuleType):
            yield self._module(value)
        else:
            yield kind
            yield from self._libraries.parts(value)
            if self._ownership.owns_class(kind) and not is_a(value, Enum):
                yield {
                    name: attribute
                    for name, attribute in stored_attributes(value).items()
                    if type(class_attribute(kind, name)) is not cached_property
                }

    def _as_called(self, value: Any) -> object:
        """The part of a value that calling it uses."""
        if self._ownership.owns_function(value):
            return self._function(value)
        call = class_attribute(type(value), "__call__")
        if self._ownership.owns_function(call) and not is_a(value, type):
            return MethodType(call, value)
        return value

    def _generator(self, generator: Any) -> list[object]:
        """It counts as a function whose arguments are the variables that it has now."""
        if (frame := generator.gi_frame) is None:
            return ["finished"]
        variables = dict(frame.f_locals)
        cells = tuple(CellType() for _ in frame.f_code.co_freevars)
        function = FunctionType(frame.f_code, frame.f_globals, closure=cells)
        if not self._ownership.owns_function(function):
            return [function, variables]
        return [self._function(function), self._arguments(function, variables), frame.f_lasti]

    # Classes and modules

    def _class(self, kind: type) -> object:
        if not self._ownership.owns_class(kind):
            return class_name(kind)
        name = short_name(about_class(kind, "__qualname__"))

        def add(number: int) -> None:
            self._add(f"the class {name}", number, type(kind), about_class(kind, "__bases__"))
            self._add_members(f"the attribute {name}", about_class(kind, "__dict__"), number)

        return self._visit(f"the class {name}", id(kind), add)

    def _module(self, module: object) -> object:
        names = instance_dict(module)
        name = names.get("__name__")
        if not self._ownership.owns_namespace(names):
            return name
        add = partial(self._add_members, f"the global {name}", names)
        return self._visit(f"the module {name}", id(names), add)

    def _add_members(self, prefix: str, members: Mapping[str, Any], number: int) -> None:
        for name, member in list(members.items()):
            is_blank = name == "__annotations__" and not member  # Made by asking for it.
            if name not in _BOOKKEEPING and not is_blank:
                self._add(f"{prefix}.{name}", number, member)

    def _visit_module(self, name: str) -> None:
        """Importing a module would run it. Until that is done, its whole code stands for it."""
        if name in sys.modules:
            self._module(sys.modules[name])
            return
        for spec in self._ownership.find_modules(name):
            if spec.name not in sys.modules and hasattr(spec.loader, "get_code"):
                label = f"the code of the module {spec.name}"
                self._visit(label, None, partial(self._add_unloaded, label, spec))

    def _add_unloaded(self, label: str, spec: Any, number: int) -> None:
        code = spec.loader.get_code(spec.name)
        self._add(label, number, code)
        for name in Code(code).imports(spec.parent):
            self._visit_module(name)

    # Functions

    def _code(self, function: FunctionType) -> Code:
        code = function.__code__
        if id(code) not in self._codes:
            self._codes[id(code)] = Code(code)
        return self._codes[id(code)]

    def _function(self, function: FunctionType) -> _Reference:
        if self._home is None:
            self._home = function.__globals__
        label = f"the code of {function_name(function)}"
        return self._visit(label, id(function), partial(self._add_function, function))

    def _bound(self, function: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> list[Any]:
        """A function with some of its arguments, which count as far as it uses them."""
        if type(function) is MethodType:
            function, args = function.__func__, (function.__self__, *args)
        if not self._ownership.owns_function(function):
            return [function, args, keywords]
        code = function.__code__
        named = dict(zip(code.co_varnames[: code.co_argcount], args, strict=False))
        by_keyword = parameters(code)[code.co_posonlyargcount :]
        named |= {name: value for name, value in keywords.items() if name in by_keyword}
        others = {name: value for name, value in keywords.items() if name not in by_keyword}
        references = [self._function(function), self._arguments(function, named)]
        return [references, list(named), args[code.co_argcount :], others]

    def _arguments(self, function: FunctionType, values: dict[str, Any]) -> _Reference:
        name = function_name(function)
        key = (id(function), *((parameter, id(value)) for parameter, value in values.items()))
        add = partial(self._add_variables, function, f"the argument {{}} of {name}", values)
        return self._visit(f"the arguments of {name}", key, add)

    def _add_function(self, function: FunctionType, number: int) -> None:
        name = function_name(function)
        self._add(f"the code of {name}", number, function.__code__)
        self._add_variables(function, f"the default {{}} of {name}", defaults(function), number)
        self._add_variables(function, f"the variable {{}} in {name}", closure(function), number)
        self._add_globals(function)
        self._add_imports(function, number)

    def _add_variables(
        self, function: FunctionType, phrase: str, values: dict[str, Any], number: int
    ) -> None:
        accesses = [
            access
            for access in self._code(function).accesses
            if access.scope == "variable" and access.name in values
        ]
        # One that the code never names is there for a library that looks into the frame, or else it
        # is `self`.
        named = {access.name for access in accesses} | {"self", "cls"}
        accesses += [Access("variable", name) for name in values if name not in named]
        self._add_accesses(function, phrase, values, accesses, number)

    def _add_globals(self, function: FunctionType) -> None:
        code, names = self._code(function), function.__globals__
        accesses = [access for access in code.accesses if access.scope == "global"]
        accesses += [Access("global", name) for name in code.globals_in_queries(function)]
        if code.reads_any_global:
            accesses += [Access("global", name) for name in list(names) if name not in _BOOKKEEPING]
        accesses = [each for each in accesses if each.name in names and each.name not in _LOCATION]
        module = "" if names is self._home else f"{names.get('__name__')}."
        namespaces = self._numbers[f"the globals of {module}"]
        number = namespaces.setdefault(id(names), len(namespaces))
        self._add_accesses(function, f"the global {module}{{}}", names, accesses, number)

    def _add_imports(self, function: FunctionType, number: int) -> None:
        code, package = self._code(function), function.__globals__.get("__package__")
        unloaded = [name for name in code.imports(package) if name not in sys.modules]
        for name in unloaded + code.modules_in_texts(function):
            self._visit_module(name)
        phrase = f"the import {{}} in {function_name(function)}"
        for access in code.accesses:
            module = None
            if access.scope == "import":
                with suppress(ImportError):
                    module = sys.modules.get(resolve_name(access.name, package))
            if module is not None and self._ownership.owns_namespace(instance_dict(module)):
                self._add_accesses(function, phrase, {access.name: module}, [access], number)

    def _add_accesses(
        self,
        function: FunctionType,
        phrase: str,
        values: dict[str, Any],
        accesses: list[Access],
        number: int,
    ) -> None:
        assigned = {(each.name, each.steps) for each in accesses if each.use == "assign"}
        for access in accesses:
            if (found := look_up(values[access.name], access, self._ownership)) is None:
                continue
            text, value, rest = found
            place = (access.name, access.steps[: len(access.steps) - len(rest)])
            if place in assigned and (value is MISSING or self._libraries.is_handle(value)):
                value = None  # It is opened on first use.
            elif rest[:1] == (_SUBCLASSES,) and is_a(value, type):
                value = value, type.__subclasses__(value)
            elif access.use == "call" and not rest:
                value = self._as_called(value)
            self._add(phrase.replace("{}", text, 1), number, value)
