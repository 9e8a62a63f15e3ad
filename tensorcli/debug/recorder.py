"""Runs a program and notes the shapes of its tensors: python recorder.py OUT SCRIPT ARGS...

This file runs in the user's Python, 3.8 or later, so it imports only the standard library. In the user's own files each
expression `e` is compiled as `note(site, e)`, which gives `e` back. No tensor and no value is kept.
"""

from __future__ import annotations

import ast
import atexit
import builtins
import json
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from inspect import getattr_static
from itertools import islice
from traceback import format_exception_only
from types import CodeType, ModuleType, TracebackType
from typing import Any

NOTE = "__tensorcli__"
MAX_SHAPES = 4  # different ones for each site
MAX_ITEMS = 8  # of a list
MAX_FRAMES = 256
MAX_TYPES = 4096
NOTED = (
    *(ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.BinOp, ast.UnaryOp, ast.Compare),
    *(ast.BoolOp, ast.IfExp, ast.ListComp),
)


class Table(dict):  # type: ignore[type-arg]
    """A function that is pickled whole for a worker takes `note` along, but not what it has noted."""

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return dict, ()


sites: list[tuple[str, int, int, int, int]] = []
texts: dict[str, str] = {}  # of each file, as it ran
kinds = Table()  # by type: None for what holds no tensor, "items", or its library and whether it has dtype and device
shapes = Table()  # by site: the first few that it had, ending with the latest
frames = Table()  # by a frame's id: what each site had there, the latest last. Calls may be nested, or in threads.
compiling: Any = bool  # whether torch.compile is tracing, which must find nothing to compile in `note`


def kind_of(value: object) -> Any:
    """Runs none of the value's code. A property that the user wrote may do anything, so it is never read."""

    def has(name: str) -> bool:
        found = getattr_static(value, name, has)
        return found is not has and not (isinstance(found, property) and NOTE in getattr(found.fget, "__globals__", ()))

    cls = type(value)
    kind: Any = "items" if issubclass(cls, (list, tuple)) or cls is dict else None
    if not issubclass(cls, (type, ModuleType)) and has("shape") and (has("dtype") or has("__array__")):
        library = [base for base in cls.__mro__ if base.__name__ in ("Tensor", "ndarray")] or [cls]
        kind = (library[0].__module__.partition(".")[0], has("dtype"), has("device"))
    # A class of the user's is first met in its constructor, before it has a shape.
    names = getattr(getattr(getattr_static(cls, "__init__", None), "__code__", None), "co_names", ())
    if len(kinds) < MAX_TYPES and (kind or not {"shape", "dtype"} <= set(names)):
        kinds[cls] = kind
    return kind


def describe(value: Any, nested: bool = False) -> Any:
    """(library, shape, dtype, device) for a tensor, ("items", count, some of them) for a container, or None."""
    try:
        kind = kinds[type(value)] if type(value) in kinds else kind_of(value)
        if kind is None:
            return None
        if kind != "items":
            shape = [size if type(size) is int else None for size in value.shape]
            return kind[0], shape, value.dtype if kind[1] else "", getattr(value, "device", "") if kind[2] else ""
        items = value.values() if type(value) is dict else value
        if nested or not items or describe(next(iter(items)), True) is None:
            return None
        shown = [*islice(items, MAX_ITEMS - 1), next(reversed(items))] if len(items) > MAX_ITEMS else items
        return "items", len(items), [describe(item, True) for item in shown]
    except Exception:  # such as a tensor of unknown rank
        return None


def note(site: int, value: Any) -> Any:
    if compiling() or (kinds.get(type(value), True) is None and site not in shapes):
        return value
    found = describe(value)
    earlier = shapes.get(site)
    if earlier is None:
        if found is None:
            return value
        shapes[site] = [found]
    elif earlier[-1] != found:
        shapes[site] = [*[each for each in earlier if each != found][: MAX_SHAPES - 1], found]
    key = id(sys._getframe(1))
    here = frames.get(key)
    if here is None:
        if len(frames) > MAX_FRAMES:
            forget_finished_frames()
        here = frames[key] = {}
    here.pop(site, None)
    here[site] = found
    return value


def forget_finished_frames() -> None:
    running = set()
    frame: Any
    for frame in sys._current_frames().values():
        while frame is not None:
            running.add(id(frame))
            frame = frame.f_back
    for key in set(frames) - running:
        frames.pop(key, None)


class Noting(ast.NodeTransformer):
    def __init__(self, path: str, tree: ast.AST) -> None:
        self.path = path
        imports: list[Any] = [node for node in ast.walk(tree) if isinstance(node, (ast.Import, ast.ImportFrom))]
        names = [getattr(node, "module", None) or alias.name for node in imports for alias in node.names]
        self.uses_numba = any(name.partition(".")[0] == "numba" for name in names)

    def visit(self, node: Any) -> Any:
        # Numba compiles a function's bytecode, and patterns must stay as they are written.
        if type(node).__name__.startswith("Match") and not isinstance(node, ast.stmt):
            return node
        if self.uses_numba and isinstance(node, (ast.FunctionDef, ast.Lambda)):
            return node
        self.visit_parts(node)
        if not isinstance(node, NOTED) or not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            return node
        sites.append((self.path, node.lineno, node.col_offset, node.end_lineno or 0, node.end_col_offset or 0))
        call = ast.Call(ast.Name(NOTE, ast.Load()), [ast.Constant(len(sites) - 1), node], [])
        return ast.copy_location(call, node)

    def visit_parts(self, node: Any) -> None:
        """An annotation may be kept as text, and what is called is no tensor."""
        aside = {name: getattr(node, name) for name in ("annotation", "returns", "func") if hasattr(node, name)}
        for name in aside:
            setattr(node, name, None)
        self.generic_visit(node)
        for name, part in aside.items():
            setattr(node, name, part)
        if "func" in aside:
            self.visit_parts(node.func)


class Loader(SourceFileLoader):
    def get_code(self, fullname: str | None) -> CodeType:
        """No cached bytecode is read or written."""
        text = self.get_source(self.name) or ""
        tree = compile(text, self.path, "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
        try:
            tree = ast.fix_missing_locations(Noting(self.path, tree).visit(tree))
            code: CodeType = compile(tree, self.path, "exec", dont_inherit=True)
        except RecursionError:
            code = compile(text, self.path, "exec", dont_inherit=True)
        texts[self.path] = text
        return code

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        module = ModuleType(spec.name)
        setattr(module, NOTE, note)
        return module


class Finder:
    """The user's own files are those under the script's folder or the working one, outside any environment."""

    def __init__(self, *roots: str) -> None:
        self.roots = tuple(os.path.join(os.path.realpath(root), "") for root in roots)
        self.library = os.path.join(os.path.realpath(os.path.dirname(os.__file__)), "")

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        global compiling
        if name == "torch._dynamo":
            compiling = getattr(sys.modules.get("torch.compiler"), "is_dynamo_compiling", bool)
        spec = PathFinder.find_spec(name, path, target)
        if spec is not None and spec.origin and type(spec.loader) is SourceFileLoader:
            real = os.path.realpath(spec.origin)
            installed = real.startswith(self.library) or {"site-packages", "dist-packages"} & set(real.split(os.sep))
            if real.startswith(self.roots) and not installed:
                spec.loader = Loader(name, spec.origin)
        return spec


def crash_of(error: BaseException) -> dict[str, Any]:
    calls, entry = [], error.__traceback__
    crash: dict[str, Any] = {"error": "".join(format_exception_only(type(error), error))}
    while entry is not None:
        frame, code = entry.tb_frame, entry.tb_frame.f_code
        if code.co_filename in texts:
            positions: Any = getattr(code, "co_positions", tuple)()  # from Python 3.11
            position: Any = next(islice(positions, max(entry.tb_lasti, 0) // 2, None), [None] * 4)
            line, end_line, column, end = position
            exact = column is not None and line <= entry.tb_lineno <= end_line
            calls.append([code.co_filename, entry.tb_lineno, [line, column, end_line, end] if exact else None])
            variables = {name: describe(value) for name, value in {**frame.f_globals, **frame.f_locals}.items()}
            crash.update(function=code.co_name, variables=variables, noted=list(frames.get(id(frame), {}).items()))
            crash.pop("inside", None)
        else:
            names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
            given = {name: describe(frame.f_locals.get(name)) for name in names}
            if any(given.values()):
                crash["inside"] = code.co_name, given
        entry = entry.tb_next
    return {**crash, "calls": calls, "shapes": dict(shapes)}


def main() -> None:
    if sys.version_info < (3, 8):  # noqa: UP036
        sys.exit(f"tensorcli debug needs Python 3.8 or later, and {sys.executable} is {sys.version.split()[0]}")
    out, script = sys.argv[1:3]
    path, pid = os.path.abspath(script), os.getpid()
    recording: dict[str, Any] = {"sites": sites, "texts": texts, "shapes": shapes}

    def save() -> None:
        if os.getpid() == pid:  # not in a forked worker
            with open(out, "w", encoding="utf-8") as file:
                json.dump({**recording, "shapes": dict(recording["shapes"])}, file, default=str)

    sys.argv = sys.argv[2:]
    if not getattr(sys.flags, "safe_path", False):
        sys.path[0] = os.path.dirname(os.path.realpath(path))
    finder = Finder(os.path.dirname(path), os.getcwd())
    sys.meta_path.insert(sys.meta_path.index(PathFinder), finder)
    loader = Loader("__main__", path)
    module = sys.modules["__main__"] = loader.create_module(ModuleSpec("__main__", loader))
    vars(module).update(__file__=path, __loader__=loader, __builtins__=builtins, __cached__=None)
    setattr(builtins, NOTE, note)
    atexit.register(save)
    try:
        exec(loader.get_code(None), vars(module))
    except BaseException as error:
        if isinstance(error, Exception):
            recording.update(crash_of(error))
        hook = sys.excepthook

        def without_recorder(kind: type[BaseException], raised: BaseException, entry: TracebackType | None) -> None:
            while entry is not None and entry.tb_frame.f_globals is globals():
                entry = entry.tb_next
            hook(kind, raised.with_traceback(entry), entry)

        sys.excepthook = without_recorder
        raise


if __name__ == "__main__":
    # The program becomes __main__, and torch.compile finds the globals of `note` by their module's name.
    __name__ = "_tensorcli_recorder"
    sys.modules[__name__] = sys.modules["__main__"]
    main()
