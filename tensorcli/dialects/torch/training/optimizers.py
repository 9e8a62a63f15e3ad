"""Optimizers and learning-rate schedulers. A step is not computed: it leaves the parameters without values."""

from __future__ import annotations

from typing import Any, ClassVar

from tensorcli.binding.convert import described
from tensorcli.binding.rows import Member
from tensorcli.dialects.torch.gradients import GradMode, clear_gradients, wrapped
from tensorcli.dialects.torch.nn.layer import bind, require_option
from tensorcli.dialects.torch.nn.real import library_classes
from tensorcli.dialects.torch.nn.weights import is_parameter
from tensorcli.dialects.torch.training import flow
from tensorcli.lang.calling import may_run
from tensorcli.lang.frames import fresh, seen
from tensorcli.lang.protocols import binary, call, get_item, length, listed
from tensorcli.shapes import Size, less
from tensorcli.values import Object, OpenList, Tensor, Unknown, fail, forget, touch, unsupported


def _not_computed(what: str, kind: type | None = None) -> Unknown:
    return Unknown(f"{what} is not computed", kind)


class _Saved(Object):
    def state_dict(self) -> object:
        state = Unknown("the state of training is not computed", harmless=True)
        vars(state)["groups"] = self._group_sizes()
        return state

    def _group_sizes(self) -> list[int]:
        return [len(group["params"]) for group in self.__dict__.get("param_groups", ())]

    def load_state_dict(self, state_dict: object) -> None:
        if getattr(state_dict, "groups", self._group_sizes()) != self._group_sizes():
            Unknown("this state was saved for other groups of parameters").report()
        for group in self.__dict__.get("param_groups", ()):
            touch(group)
            group.update({name: Unknown("a saved option is not read") for name in group if name != "params"})


def _items(params: object) -> list[Any]:
    params = seen(params)
    if isinstance(params, Tensor):
        hints = ["put it in a list"]
        fail("argument-type", "an optimizer takes several parameters, not one tensor", hints=hints, raises="TypeError")
    if isinstance(params, Unknown | OpenList):
        return [params.sample if isinstance(params, OpenList) else params]
    return [seen(item) for item in listed(params)]


class _State(Object):
    """A dict for each parameter, in which an optimizer of the program's own keeps what it likes."""

    def __init__(self) -> None:
        self._entries: dict[int, dict[str, object]] = {}

    def __getitem__(self, parameter: object) -> object:
        if not is_parameter(parameter):
            return _not_computed("an optimizer's state")
        if id(parameter) not in self._entries:
            touch(self._entries)
            self._entries[id(parameter)] = fresh({})
        return self._entries[id(parameter)]


class Optimizer(_Saved):
    state: object

    def __init__(self, params: object, defaults: dict[str, object]) -> None:
        self.defaults, self.state = defaults, _State()
        self.param_groups: list[dict[str, Any]] = []
        items = _items(params)
        if not items:
            hints = ["layers in a plain list or dict are not registered: use nn.ModuleList or nn.ModuleDict"]
            fail("value", "the optimizer got no parameters", hints=hints, raises="ValueError")
        for group in items if isinstance(items[0], dict) else [{"params": items}]:
            Optimizer.add_param_group(self, group)

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        given = get_item(param_group, "params")
        params = [given] if isinstance(given, Tensor) else _items(given)
        params = [item[1] if isinstance(item, tuple) and len(item) == 2 else item for item in params]
        for item in params:
            if not isinstance(item, Tensor | Unknown):
                message = f"an optimizer takes tensors, and got {described(item)}"
                fail("argument-type", message, hints=["pass model.parameters()"], raises="TypeError")
            if isinstance(item, Tensor) and flow.is_computed(item):
                message = (
                    "an optimizer takes tensors that were made directly, and got one that was computed from others"
                )
                fail("no-gradient", message, hints=["write x.detach().requires_grad_()"], raises="ValueError")
        held = {id(item) for group in self.param_groups for item in group["params"] if isinstance(item, Tensor)}
        if any(id(item) in held for item in params):
            fail("value", "a parameter is in more than one of the optimizer's groups", raises="ValueError")
        touch(self.param_groups)
        self.param_groups.append({**self.defaults, **param_group, "params": params})

    def zero_grad(self, set_to_none: object = True) -> None:
        clear_gradients()

    def step(self, closure: object = None) -> object:
        takes_sparse = type(self).__name__ in ("SGD", "SparseAdam", "Adagrad")
        loss = None if closure is None else wrapped(GradMode(True), closure)()
        for group in self.param_groups:
            for tensor in group["params"]:
                if isinstance(tensor, Tensor):
                    if "_sparse_gradient" in vars(tensor) and not takes_sparse and flow.is_leaf(tensor):
                        Unknown("most optimizers refuse the sparse gradient of this embedding").report()
                    forget(tensor)
                    flow.note_step(tensor)
        return loss


def _bound(built: object, home: str, text: str, args: tuple[object, ...], kwargs: dict[str, object]) -> dict[str, Any]:
    return bind(f"{home}.{library_classes(type(built))[0]}", text, args, kwargs)


class _Listed(Optimizer):
    _signature: ClassVar[str]

    def __init__(self, /, *args: object, **kwargs: object) -> None:
        given = _bound(self, "optim", f"params, {self._signature}", args, kwargs)
        for name in given.keys() & {"lr", "eps", "momentum", "weight_decay"}:
            if isinstance(given[name], str):
                fail("argument-type", f"{name} must be a number, and is the text {given[name]!r}", raises="TypeError")
        if isinstance(given.get("betas"), int | float):
            fail("argument-type", "betas is a pair of numbers", raises="TypeError")
        if given.get("nesterov") is True and given["momentum"] == 0:
            fail("value", "nesterov=True needs a momentum", raises="ValueError")
        Optimizer.__init__(self, given.pop("params"), given)
        self.state = _not_computed("an optimizer's state")


class LBFGS(_Listed):
    _signature = (
        "lr=1, max_iter=20, max_eval=None, tolerance_grad=1e-07, tolerance_change=1e-09, history_size=100,"
        " line_search_fn=None"
    )

    def step(self, closure: object) -> object:  # type: ignore[override]
        return super().step(closure)


_SWITCHES = "foreach=None, maximize=False, differentiable=False"
_ALL = f"{_SWITCHES}, capturable=False"
_MOMENTS = "betas=(0.9, 0.999), eps=1e-08"
_OPTIMIZERS = {
    "SGD": f"lr=0.001, momentum=0, dampening=0, weight_decay=0, nesterov=False, *, {_SWITCHES}, fused=None",
    "Adam": f"lr=0.001, {_MOMENTS}, weight_decay=0, amsgrad=False, *, {_ALL}, fused=None, decoupled_weight_decay=False",
    "AdamW": f"lr=0.001, {_MOMENTS}, weight_decay=0.01, amsgrad=False, *, {_ALL}, fused=None",
    "Adamax": f"lr=0.002, {_MOMENTS}, weight_decay=0, {_ALL}",
    "NAdam": f"lr=0.002, {_MOMENTS}, weight_decay=0, momentum_decay=0.004, decoupled_weight_decay=False, *, {_ALL}",
    "RAdam": f"lr=0.001, {_MOMENTS}, weight_decay=0, decoupled_weight_decay=False, *, {_ALL}",
    "SparseAdam": f"lr=0.001, {_MOMENTS}, maximize=False",
    "Adadelta": f"lr=1.0, rho=0.9, eps=1e-06, weight_decay=0, {_ALL}",
    "Adafactor": "lr=0.01, beta2_decay=-0.8, eps=(None, 0.001), d=1.0, weight_decay=0.0, foreach=None, maximize=False",
    "Adagrad": f"lr=0.01, lr_decay=0, weight_decay=0, initial_accumulator_value=0, eps=1e-10, {_SWITCHES}, fused=None",
    "ASGD": f"lr=0.01, lambd=0.0001, alpha=0.75, t0=1000000.0, weight_decay=0, {_ALL}",
    "RMSprop": f"lr=0.01, alpha=0.99, eps=1e-08, weight_decay=0, momentum=0, centered=False, {_ALL}",
    "Rprop": f"lr=0.01, etas=(0.5, 1.2), step_sizes=(1e-06, 50), *, {_ALL}",
}


class LRScheduler(_Saved):
    """A rate decides no shape, so from now on it is an unknown number."""

    _signature: ClassVar[str] = "optimizer, last_epoch=-1, verbose: _ = False"

    def __init__(self, /, *args: object, **kwargs: object) -> None:
        given = _bound(self, "lr_scheduler", self._signature, args, kwargs)
        optimizer = given["optimizer"]
        if getattr(optimizer, "_complete", False) and not isinstance(optimizer, Optimizer):
            fail("argument-type", f"a scheduler takes an optimizer, not {described(optimizer)}", raises="TypeError")
        if isinstance(self, ReduceLROnPlateau):
            require_option(given["mode"], "mode", ("min", "max"))
        if given.get("total_steps", 0) is None and (given["epochs"] is None or given["steps_per_epoch"] is None):
            fail("arguments", "OneCycleLR needs total_steps, or epochs and steps_per_epoch", raises="ValueError")
        if isinstance(parts := given.get("schedulers"), list) and length(given["milestones"]) != len(parts) - 1:
            unsupported("SequentialLR is followed only with one milestone between each two schedulers")
        self.__dict__.update(given, last_epoch=_not_computed("the scheduler's epoch", int))
        if callable(given.get("lr_lambda")) and type(self).__name__ == "LambdaLR":
            call(given["lr_lambda"], 0)
            may_run(given["lr_lambda"], Unknown("how often lr_lambda is called is not followed"))
        groups: list[dict[str, Any]] = optimizer.param_groups if isinstance(optimizer, Optimizer) else [{"lr": None}]
        if (
            isinstance(each := given.get("lr_lambda"), list)
            and isinstance(optimizer, Optimizer)
            and len(each) != len(groups)
        ):
            fail(
                "value", f"there are {len(each)} functions for {len(groups)} groups of parameters", raises="ValueError"
            )
        self.base_lrs = [group.get("lr") for group in groups]
        for group in groups:
            touch(group)
            if not isinstance(self, ReduceLROnPlateau):
                group.setdefault("initial_lr", group.get("lr"))
            group["lr"] = _not_computed("a scheduled rate", float)

    def __getattr__(self, name: str) -> object:
        if name in ("_last_lr", "_step_count"):
            return _not_computed("a scheduled rate")
        raise AttributeError(name)

    def step(self, epoch: object = None) -> None:
        """The rates are already unknown."""

    def get_last_lr(self) -> list[object]:
        return [_not_computed("a scheduled rate", float) for _ in self.base_lrs]

    get_lr = get_last_lr


class ReduceLROnPlateau(LRScheduler):
    _signature = (
        "optimizer, mode='min', factor=0.1, patience=10, threshold=0.0001, threshold_mode='rel', cooldown=0, min_lr=0,"
        " eps=1e-08"
    )

    def step(self, metrics: object, epoch: object = None) -> None:  # type: ignore[override]
        """The rates are already unknown."""


class OneCycle(LRScheduler):
    _steps: object = 0

    def step(self, epoch: object = None) -> None:
        given = self.__dict__
        total = given["total_steps"] or binary("mul", given["epochs"], given["steps_per_epoch"])
        self._steps = steps = binary("add", self._steps, 1)
        if isinstance(steps, Size) and isinstance(total, Size) and less(total, steps):
            fail("value", f"OneCycleLR was made for {total} steps, and this is step {steps}", raises="ValueError")


_CYCLE = "cycle_momentum=True, base_momentum={}, max_momentum={}"
_SCHEDULERS = {
    "LambdaLR": "lr_lambda",
    "MultiplicativeLR": "lr_lambda",
    "StepLR": "step_size, gamma=0.1",
    "MultiStepLR": "milestones, gamma=0.1",
    "ConstantLR": "factor=0.3333333333333333, total_iters=5",
    "LinearLR": "start_factor=0.3333333333333333, end_factor=1.0, total_iters=5",
    "ExponentialLR": "gamma",
    "PolynomialLR": "total_iters=5, power=1.0",
    "CosineAnnealingLR": "T_max, eta_min=0.0",
    "CosineAnnealingWarmRestarts": "T_0, T_mult=1, eta_min=0.0",
    "SequentialLR": "schedulers, milestones",
    "CyclicLR": "base_lr, max_lr, step_size_up=2000, step_size_down=None, mode='triangular', gamma=1.0, scale_fn=None,"
    f" scale_mode='cycle', {_CYCLE.format(0.8, 0.9)}",
    "OneCycleLR": "max_lr, total_steps=None, epochs=None, steps_per_epoch=None, pct_start=0.3,"
    f" anneal_strategy='cos', {_CYCLE.format(0.85, 0.95)}, div_factor=25.0,"
    " final_div_factor=10000.0, three_phase=False",
}


def _kind(name: str, base: type, signature: str) -> type:
    return type(name, (base,), {"_signature": signature, "__module__": __name__})


_KINDS = {name: _kind(name, _Listed, signature) for name, signature in _OPTIMIZERS.items()}
_KINDS |= {"AdamW": _kind("AdamW", _KINDS["Adam"], _OPTIMIZERS["AdamW"]), "LBFGS": LBFGS}

ROWS = [
    Member("optim.Optimizer optim.optimizer.Optimizer", Optimizer),
    *(Member(f"optim.{name} optim.{name.lower()}.{name}", kind) for name, kind in _KINDS.items()),
    Member("optim.lr_scheduler.ReduceLROnPlateau", ReduceLROnPlateau),
    Member("optim.lr_scheduler.LRScheduler optim.lr_scheduler._LRScheduler", LRScheduler),
    *(
        Member(f"optim.lr_scheduler.{name}", _kind(name, base, f"optimizer, {options}, last_epoch=-1"))
        for name, options in _SCHEDULERS.items()
        for base in [OneCycle if name == "OneCycleLR" else LRScheduler]
    ),
]
