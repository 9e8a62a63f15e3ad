"""Variable scopes, and `get_variable`, which makes or shares a variable by its name in one."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.convert import to_shape
from tensorcli.binding.rows import Member, Routine
from tensorcli.diagnostics import Label, Operand
from tensorcli.dialects.tf.fitting import require_dtype, require_shape
from tensorcli.dialects.tf.graph.api import as_tensor, constructor, followed_everything
from tensorcli.dialects.tf.graph.graphs import Block, GraphKeys, default_graph
from tensorcli.dialects.tf.graph.initializers import Initializer
from tensorcli.dialects.tf.graph.variables import Variable, new_variable, require_static
from tensorcli.dialects.tf.mode import Mode
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.lang.calling import is_callable
from tensorcli.lang.protocols import call
from tensorcli.ops.literals import items_of
from tensorcli.shapes import Shape, shape_text
from tensorcli.values import DType, Object, Tensor, Unknown, absent, current, dtypes, fail, touch
from tensorcli.values.callables import Builtin
from tensorcli.values.calls import nearest

AUTO_REUSE = "AUTO_REUSE"


class VariableScope(Object):
    def __init__(self, name: str = "", reuse: object = False, initializer: object = None, regularizer: object = None):
        self.name, self.reuse, self.initializer, self.regularizer = name, reuse, initializer, regularizer
        self.original_name_scope = f"{name}/" if name else ""

    def reuse_variables(self) -> None:
        self.reuse = True

    def set_initializer(self, initializer: object) -> None:
        self.initializer = initializer

    def set_regularizer(self, regularizer: object) -> None:
        self.regularizer = regularizer

    def trainable_variables(self) -> object:
        return default_graph().get_collection(GraphKeys.TRAINABLE_VARIABLES, self.original_name_scope)

    def global_variables(self) -> object:
        return default_graph().get_collection(GraphKeys.GLOBAL_VARIABLES, self.original_name_scope)

    def _inner(self, name: str) -> str:
        return f"{self.name}/{name}" if self.name else name


def get_variable_scope() -> VariableScope:
    """The scope in which `get_variable` looks."""
    graph = default_graph()
    if graph._variable_scope is None:
        graph._variable_scope = VariableScope()
    scope: VariableScope = graph._variable_scope
    return scope


class _Entered(Block):
    """Which name it has is decided on entry. Inner default names start afresh each time."""

    def __init__(self, named: object, default_name: str | None, settings: dict[str, object]) -> None:
        self._named, self._default_name, self._settings = named, default_name, settings

    def __enter__(self) -> object:
        graph, outer, named = default_graph(), get_variable_scope(), self._named
        base = named if isinstance(named, VariableScope) else outer
        name = base.name if base is named else outer._inner(str(named or self._unused(outer)))
        settings = {key: value or getattr(base, key) for key, value in self._settings.items()}
        scope = VariableScope(name, **settings)
        uses = graph._scope_uses
        self._uses_after = uses if base is named else {**uses, name: 1}
        leaf = name.rpartition("/")[2]
        prefix = f"{graph.unique_name(leaf)}/" if leaf else graph._name_scope
        Block.__init__(self, graph, scope, _variable_scope=scope, _name_scope=prefix, _scope_uses={**uses, name: 1})
        return super().__enter__()

    def _unused(self, outer: VariableScope) -> str:
        name, number = self._default_name or "", 0
        while outer._inner(name) in default_graph()._scope_uses:
            number += 1
            name = f"{self._default_name}_{number}"
        return name

    def __exit__(self, *_: object) -> None:
        self._saved["_scope_uses"] = self._uses_after
        super().__exit__()


def variable_scope(
    name_or_scope: object,
    default_name: str | None = None,
    initializer: object = None,
    regularizer: object = None,
    reuse: object = None,
) -> Block:
    """Prefixes the names of variables, and says whether they are made or reused."""
    for setting in (name_or_scope, reuse):
        if isinstance(setting, Unknown):
            raise setting.blocks()
    if name_or_scope is None and default_name is None:
        fail("arguments", "a variable scope needs a name", raises="TypeError")
    reuse = reuse if reuse == AUTO_REUSE else bool(reuse)
    return _Entered(
        name_or_scope, default_name, {"initializer": initializer, "regularizer": regularizer, "reuse": reuse}
    )


def _variable_shape(shape: object, name: str) -> Shape:
    sizes = [getattr(size, "value", size) for size in items_of(shape) or ()]
    policy: Any = current().dialect
    graph_tensor = any(isinstance(size, Tensor) and size.node is not None for size in (shape, *sizes))
    if graph_tensor or (policy is POLICY and any(size is None for size in sizes)):
        given = "a graph's tensor" if graph_tensor else "None"
        hints = ["a variable is made once, so none of its sizes can follow what is fed"]
        fail("static-size", f"{name} needs every size now, and one is {given}", hints=hints, raises="ValueError")
    found = to_shape(policy, shape, "shape")
    if any(isinstance(size, int) and size < 0 for size in found):
        fail("negative-size", f"{name} cannot have the shape {shape_text(found)}", raises="ValueError")
    return found


def get_variable(
    name: str,
    shape: object = None,
    dtype: DType | None = None,
    initializer: object = None,
    regularizer: object = None,
    trainable: object = None,
    collections: Any = None,
) -> Variable:
    """Makes a variable in the current scope, or gives the one of that name where the scope reuses.

    >>> tf.get_variable("w", [3, 2], initializer=tf.ones_initializer())
    """
    graph, scope = default_graph(), get_variable_scope()
    full = scope._inner(name)
    sizes = None if shape is None else _variable_shape(shape, full)
    eager = current().dialect is POLICY and current().state(Mode).graph is False
    if full in graph._variables and not eager:
        return _shared(full, graph._variables[full], sizes, dtype, scope)
    if scope.reuse is True and not eager and followed_everything():
        if graph._restored is not None:
            raise graph._restored.blocks()
        hints = [*nearest(full, graph._variables), "reuse=tf.AUTO_REUSE makes a variable when there is none"]
        fail("variable-missing", f"the scope reuses, but there is no variable {full}", hints=hints, raises="ValueError")
    with graph.control_dependencies(None):
        initial = _initial_value(full, sizes, dtype, scope.initializer if initializer is None else initializer)
    bare = current().dialect.name == "bare"
    made = new_variable(initial, full, trainable is None or bool(trainable), collections, graph=bare)
    touch(graph._variables)
    graph._variables[full] = made
    if (regularizer := regularizer or scope.regularizer) is not None and (loss := call(regularizer, made)) is not None:
        graph.add_to_collection(GraphKeys.REGULARIZATION_LOSSES, loss)
    return made


def _shared(name: str, existing: Variable, sizes: Shape | None, dtype: DType | None, scope: VariableScope) -> Variable:
    place = existing.step and existing.step.span
    labels = [Label(place, "first made here")] if place and place != current().span else []
    if not scope.reuse:
        hints = ["to share it, give the scope reuse=True or tf.AUTO_REUSE; otherwise give it another name or graph"]
        fail("variable-exists", f"the variable {name} exists already", labels=labels, hints=hints, raises="ValueError")
    if dtype not in (None, existing.dtype):
        message = f"the shared variable {name} is {existing.dtype}, and this use needs {dtype}"
        fail("dtype", message, labels=labels, raises="ValueError")
    if sizes is not None:
        wanted, given = Operand(name, existing.shape, step=existing.step), Operand("this use", sizes)
        require_shape(
            "shape-mismatch", f"the shared variable {name} is", wanted, given, "a shared variable keeps its shape"
        )
    return existing


def _initial_value(name: str, sizes: Shape | None, dtype: DType | None, initializer: Any) -> Tensor:
    if isinstance(initializer, type) or (isinstance(initializer, Builtin) and not hasattr(initializer, "definition")):
        initializer = call(initializer)  # as `tf.zeros_initializer`, without its parentheses
    given = not (initializer is None or isinstance(initializer, Object | str | Unknown) or is_callable(initializer))
    if given and sizes is not None:
        message = f"{name} takes its shape from the values that initialize it, so it cannot be given a shape too"
        fail("arguments", message, hints=["tf.constant_initializer(values) goes with a shape"], raises="ValueError")
    if given:
        initial = as_tensor(initializer, None if isinstance(initializer, Tensor) else dtype)
        if dtype is not None and getattr(initializer, "dialect", None) is POLICY:
            require_dtype(initial, dtype, name, "ValueError")
    elif sizes is None:
        if isinstance(initializer, Unknown):
            raise initializer.blocks()
        fail("arguments", f"{name} is a new variable, so it needs a shape", raises="ValueError")
    else:
        dtype = dtype or "float32"
        default = ("scaled", 1.0, "fan_avg", "uniform") if dtypes.is_float(dtype) else ("constant", 0)
        initializer = Initializer(*default) if initializer is None else initializer
        initial = initializer(sizes, dtype) if isinstance(initializer, Initializer) else absent(sizes, dtype)
    if isinstance(initial, Unknown):
        raise initial.blocks()
    assert isinstance(initial, Tensor)
    require_static(initial)
    return initial


class Template(Object):
    """A function whose variables are made by its first call and shared by the later ones."""

    @constructor("tf.make_template")
    def __init__(self, name_: str, func_: object, **kwargs: object) -> None:
        self._name, self._function, self._kwargs = name_, func_, kwargs
        self.variable_scope: object = None

    def __call__(self, *args: object, **kwargs: object) -> object:
        block = variable_scope(self.variable_scope, self._name, reuse=self.variable_scope is not None)
        with block as scope:
            self.variable_scope = self.variable_scope or scope
            return call(self._function, *args, **self._kwargs, **kwargs)


ROWS = [
    Member("compat.v1.AUTO_REUSE", AUTO_REUSE),
    Member("compat.v1.VariableScope", VariableScope),
    Member("compat.v1.make_template", Template),
    Routine("compat.v1.get_variable_scope", get_variable_scope),
    Routine(
        "compat.v1.variable_scope",
        variable_scope,
        "name_or_scope, default_name=None, values: _ = None, initializer=None, regularizer=None,"
        " caching_device: _ = None, partitioner=None, custom_getter=None, reuse=None, dtype=None,"
        " use_resource: _ = None, constraint: _ = None, auxiliary_name_scope: _ = True",
    ),
    Routine(
        "compat.v1.get_variable",
        get_variable,
        "name, shape=None, dtype=None, initializer=None, regularizer=None, trainable=None, collections=None,"
        " caching_device: _ = None, partitioner=None, validate_shape: _ = True, use_resource: _ = None,"
        " custom_getter=None, constraint: _ = None, synchronization: _ = None, aggregation: _ = None",
    ),
]
