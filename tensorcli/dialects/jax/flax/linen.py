"""linen's Module: a dataclass, which init and apply bind to a scope of variables."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, ClassVar

from tensorcli.binding import real
from tensorcli.binding.layers import BaseLayer, in_dialect
from tensorcli.binding.rows import Entry, Member, Routine
from tensorcli.dialects.jax import trees
from tensorcli.dialects.jax.boundary import made
from tensorcli.dialects.jax.core.random import require_key
from tensorcli.dialects.jax.flax.calls import COMPACT, new_key, wrap_methods
from tensorcli.dialects.jax.flax.rules import require_weight
from tensorcli.dialects.jax.flax.scopes import Scope, copied
from tensorcli.dialects.jax.policy import POLICY
from tensorcli.lang.attributes import FALLBACK
from tensorcli.lang.frames import ABSENT, fresh, seen
from tensorcli.lang.functions import Function
from tensorcli.lang.protocols import call, get_attribute, listed
from tensorcli.lang.stdlib.records import declared_fields, field_values
from tensorcli.shapes import Shape, Size, total
from tensorcli.values import Object, Tensor, Unknown, current, fail, touch, unsupported
from tensorcli.values.callables import Bound


class Running:
    """The modules whose methods are in progress."""

    def __init__(self) -> None:
        self.modules: list[Module] = []


class Variable(Object):
    """What `self.variable` gives."""

    def __init__(self, module: Module, collection: str, name: str) -> None:
        self.__dict__.update(_module=module, collection=collection, name=name)

    @property
    def value(self) -> object:
        own = self.__dict__
        return own["_module"]._layer_bound().get(own["collection"], own["name"])

    @value.setter
    def value(self, new: object) -> None:
        own = self.__dict__
        own["_module"].put_variable(own["collection"], own["name"], new)


class Module(BaseLayer):
    """Its annotated fields are its arguments. `init` makes its variables, and `apply` runs it with them."""

    _complete = True
    _layer_dialect = POLICY
    _layer_entry = "__call__"
    _layer_channels_last = True
    _layer_scope: Scope | None = None
    _layer_phase = ""  # "setup" or "compact" while such a method runs, in which it may make modules
    _layer_is_set_up = False
    _layer_names: dict[str, None]  # that its modules and parameters have taken
    _dataclass: ClassVar[dict[str, Any]] = {}
    name: Any = None

    @staticmethod
    def _subclassed(kind: Any) -> type:
        kind._dataclass = declared_fields(kind)
        return wrap_methods(kind)

    @staticmethod
    def _really_has(name: str) -> bool:
        return name in (real.attributes("jax", "flax.linen.Module") or (name,))

    def __init__(self, /, *args: object, **kwargs: object) -> None:
        kind = type(self)
        if not kind._complete or kwargs.get("parent") is not None:
            unsupported(f"the fields or the parent of {kind.__name__} are not known")
        name = None if "name" in kind._dataclass else kwargs.pop("name", None)
        is_free = kwargs.pop("parent", ABSENT) is None
        vars(self).update({"name": name, **self._layer_fields(args, kwargs)}, _layer_span=current().span)
        vars(self).update(_layer_is_free=is_free)
        call(self.__post_init__)

    def _layer_fields(self, args: tuple[object, ...], kwargs: dict[str, object]) -> dict[str, Any]:
        return field_values(type(self).__name__, self._dataclass, args, kwargs)

    def __post_init__(self) -> None:
        running = current().state(Running).modules
        own = vars(self)
        own.update(_layer_given={name: own[name] for name in own if not name.startswith("_layer")})
        if running and (parent := running[-1])._layer_scope and not own["_layer_is_free"]:
            if not parent._layer_phase:
                problem = "is made in a method that is neither setup nor marked @nn.compact"
                self._layer_fail("variables", problem, raises="Exception")
            if parent._layer_phase == "compact":
                parent._layer_adopt(self, self.name)

    def __setattr__(self, name: str, value: object) -> None:
        if self._layer_phase == "setup" and not name.startswith("_layer_"):
            value = self._layer_adopted(value, name)
        elif self._layer_scope and not name.startswith("_layer_"):
            self._layer_fail("variables", f"is frozen, so {name} can be set only in setup", raises="Exception")
        super().__setattr__(name, value)

    def _layer_reserve(self, name: object, kind: str) -> str | Unknown:
        names = seen(self._layer_names)
        if not isinstance(names, dict) or not isinstance(name, str | None):
            unknown = Unknown(f"the name of a {kind} is not known")
            if (scope := self._layer_bound()).is_initializing:
                current().spoil(scope.variables, unknown)
            return unknown
        if name is None:
            name = next(each for n in range(len(names) + 1) if (each := f"{kind}_{n}") not in names)
        elif name in names:
            self._layer_fail("variables", f"has two modules or parameters named {name}", raises="Exception")
        touch(names)
        names[name] = None
        return name

    def _layer_adopt(self, child: Module, name: object) -> Module:
        name = self._layer_reserve(name, type(child).__name__)
        scope = self._layer_bound()
        scope = scope._replace(variables=name) if isinstance(name, Unknown) else scope.child(name)
        vars(child).update(name=name, _layer_scope=scope, _layer_names=fresh({}))
        return child

    def _layer_adopted(self, value: Any, name: str) -> object:
        """An attribute, with each module in it bound under a name of its own."""
        if isinstance(value, Module):
            return value if value._layer_scope else self._layer_adopt(value.clone(), value.name or name)
        if type(value) is dict:
            return {key: self._layer_adopted(item, f"{name}_{key}") for key, item in value.items()}
        if type(value) in (list, tuple) and any(isinstance(leaf, Module) for leaf in trees.leaves(value)):
            return tuple(self._layer_adopted(item, f"{name}_{n}") for n, item in enumerate(value))
        return value

    def clone(self, **updates: object) -> Module:
        if "_layer_given" not in vars(self):
            unsupported("this module has an __init__ of its own, or fields that are not known")
        twin = object.__new__(type(self))
        given = vars(self)["_layer_given"] | updates
        fresh(vars(twin)).update(given, _layer_given=given, _layer_span=self._layer_span)
        return twin

    def _layer_bound(self) -> Scope:
        if self._layer_scope is None:
            self.clone()  # which declines if its constructor was not followed
            hints = ["call model.apply(variables, x), with the variables that model.init gives"]
            self._layer_fail("variables", "has no variables outside init and apply", hints=hints, raises="Exception")
        return self._layer_scope

    @contextmanager
    def _layer_running(self, phase: str) -> Iterator[None]:
        running, own, outer = current().state(Running).modules, vars(self), self._layer_phase
        running.append(self)
        own["_layer_phase"] = outer or phase
        try:
            with in_dialect(POLICY):
                yield
        finally:
            running.pop()
            own["_layer_phase"] = outer

    def setup(self) -> None:
        """Makes its modules, when it is first used."""

    def _layer_set_up(self) -> None:
        if self._layer_scope and not self._layer_is_set_up:
            self._layer_is_set_up = True
            with self._layer_running("setup"):
                for name, value in vars(self)["_layer_given"].items():
                    setattr(self, name, value)
                call(self.setup)

    def _layer_made_in_setup(self, name: str) -> object:
        self._layer_set_up()
        if name not in vars(self):
            raise AttributeError(name)
        return vars(self)[name]

    def _layer_run(self, method: str, is_compact: bool, run: Callable[[], object]) -> Any:
        self._layer_set_up()
        if is_compact:
            self._layer_bound()
        if is_compact and not self._layer_phase:  # each call makes the same modules again
            self._layer_names = fresh({})
        with self._layer_running("compact" * is_compact):
            title = f"{self.name} ({type(self).__name__})" if self.name else type(self).__name__
            return self._layer_traced(title, run) if method == "__call__" else run()

    def _layer_count(self) -> Size:
        weights = self._layer_scope.get("params") if self._layer_scope else None
        return total(x.count for x in trees.leaves(weights) if isinstance(x, Tensor))

    def _layer_variable(self, collection: str, path: object, make: Callable[[], object]) -> Any:
        scope = self._layer_bound()
        names = path.split("/") if isinstance(path, str) else unsupported("the name of this variable is not known")
        if isinstance(found := scope.get(collection, *names), Unknown):
            found.report()
            return make()
        if found is ABSENT:
            if not scope.is_mutable(collection):
                place = "".join(f"[{name!r}]" for name in (collection, *scope.path, *names))
                given = ", ".join(map(repr, scope.variables)) or "nothing"
                hints = [f"apply takes what init gives, such as {{'params': ...}}; here it got {given}"]
                self._layer_fail("variables", f"needs the variable {place}", hints=hints, raises="Exception")
            self._layer_uses(stream="params" if collection == "params" else None)
            scope.put(collection, *names, value=(found := make()))
        return found

    def _layer_weight(self, path: str, shape: Shape, x: Tensor, collection: str = "params") -> Tensor:
        dtype = POLICY.to_dtype((collection == "params" and vars(self).get("param_dtype")) or "float32")
        found = POLICY.to_tensor(self._layer_variable(collection, path, partial(made, "param", shape, dtype)))
        require_weight(self, path, found, shape, x)
        return found

    def _layer_uses(self, stream: str | None = None, collection: str | None = None) -> None:
        scope = self._layer_bound()
        if stream is not None and not {stream, "params"} & {*scope.streams}:
            hints = [f"give {'init' if scope.is_initializing else 'apply'} rngs={{{stream!r}: key}}"]
            self._layer_fail("variables", f"needs the random stream {stream!r}", hints=hints, raises="Exception")
        if collection is not None and not scope.is_mutable(collection):
            hints = [f"give apply mutable=[{collection!r}]; it then returns the result and the new variables"]
            self._layer_fail(
                "variables", f"changes {collection}, which is not mutable", hints=hints, raises="Exception"
            )

    def _layer_require_phase(self) -> None:
        if self._layer_bound() and not self._layer_phase:
            self._layer_fail("variables", "makes variables only in setup or under @nn.compact", raises="ValueError")

    def param(self, name: object, init_fn: object, *args: object, **kwargs: object) -> object:
        self._layer_require_phase()
        wanted = call(init_fn, new_key(), *args, **kwargs)
        found = self._layer_variable("params", self._layer_reserve(name, "parameter"), lambda: wanted)
        if isinstance(found, Tensor) and isinstance(wanted, Tensor):
            require_weight(self, str(name), found, wanted.shape, None)
        return found

    def variable(self, col: str, name: str, init_fn: object = None, *args: object, **kwargs: object) -> Variable:
        self._layer_require_phase()
        self._layer_variable(col, name, partial(call, init_fn, *args, **kwargs))
        return Variable(self, col, name)

    def put_variable(self, col: str, name: str, value: object) -> None:
        self._layer_uses(collection=col)
        self._layer_bound().put(col, name, value=value)

    def has_variable(self, col: str, name: str) -> object:
        found = self._layer_bound().get(col, name)
        return found.derived(bool) if isinstance(found, Unknown) else found is not ABSENT

    def sow(self, col: str, name: str, value: object) -> bool:
        if is_kept := (scope := self._layer_bound()).is_mutable(col):
            before = scope.get(col, name)
            scope.put(col, name, value=(*(() if before is ABSENT else listed(before)), value))
        return is_kept

    def make_rng(self, name: str = "params") -> Tensor:
        self._layer_uses(stream=name)
        return new_key()

    def is_initializing(self) -> bool:
        return self._layer_bound().is_initializing

    def is_mutable_collection(self, col: str) -> bool:
        return self._layer_bound().is_mutable(col)

    def _layer_within(self, scope: Scope, method: Any, args: tuple[object, ...], kwargs: dict[str, object]) -> object:
        root = self.clone()
        vars(root).update(_layer_scope=scope, _layer_names=fresh({}))
        if method is None or isinstance(method, str):
            return call(get_attribute(root, method or "__call__"), *args, **kwargs)
        return call(method.function if isinstance(method, Bound) else method, root, *args, **kwargs)

    def init_with_output(self, rngs: object, *args: object, method: object = None, **kwargs: object) -> Any:
        scope = Scope(fresh({}), lambda collection: collection != "intermediates", _streams(rngs), True)
        result = self._layer_within(scope, method, args, kwargs)
        gap = next((leaf for leaf in trees.leaves(result) if trees.may_be_tree(leaf)), None)
        return result, seen(scope.variables) if gap is None else gap.derived()  # some layer has not made its weights

    def init(self, rngs: object, *args: object, **kwargs: object) -> object:
        return self.init_with_output(rngs, *args, **kwargs)[1]

    def apply(self, variables: Any, *args: object, rngs: object = None, method: object = None, **kwargs: Any) -> object:
        if kwargs.pop("capture_intermediates", False) is not False:
            unsupported("capture_intermediates is not supported")
        mutable = kwargs.pop("mutable", False)
        names = [] if isinstance(mutable, bool) else [mutable] if isinstance(mutable, str) else listed(mutable)
        variables = variables if mutable is False else copied(variables)
        scope = Scope(variables, lambda name: mutable is True or name in names, _streams(rngs), False)
        result = self._layer_within(scope, method, args, kwargs)
        if mutable is False or isinstance(variables, Unknown):
            return result if mutable is False else (result, variables.derived())
        return result, {name: part for name, part in variables.items() if scope.is_mutable(name)}

    def _layer_tried(self, /, *args: object, **kwargs: object) -> object:
        return self.init_with_output(new_key(), *args, **kwargs)[0]


setattr(Module, FALLBACK, Module._layer_made_in_setup)


def _streams(rngs: object) -> list[str]:
    rngs = seen(rngs)
    for key in rngs.values() if isinstance(rngs, dict) else [rngs]:
        if isinstance(key, Tensor | int):
            require_key(POLICY.to_tensor(key))
    return [] if rngs is None else list(rngs) if isinstance(rngs, dict) else ["params"]


def compact(fun: object) -> object:
    """Lets a method make its modules and variables as it runs."""
    if not isinstance(fun, Function):
        unsupported("compact is supported only directly on a method")
    fun.attributes[COMPACT] = True
    return fun


def merge_param(name: str, a: object, b: object) -> object:
    """The one of the two that is not None."""
    if isinstance(a, Unknown) or isinstance(b, Unknown):
        return b if a is None else a
    if (a is None) == (b is None):
        fail(
            "arguments",
            f"{name} must be given once: when the module is made, or when it is called",
            raises="ValueError",
        )
    return b if a is None else a


ROWS: list[Entry] = [
    Member("linen.Module", Module),
    Routine("linen.compact", compact),
    Routine("linen.merge_param linen.module.merge_param", merge_param),
]
