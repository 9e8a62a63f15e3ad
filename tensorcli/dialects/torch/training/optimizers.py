"""Optimizers and learning-rate schedulers. A step is not computed: it leaves the parameters without values."""

from __future__ import annotations

from typing import Any, ClassVar

from tensorcli.binding.convert import described
from tensorcli.binding.rows import Member
from tensorcli.dialects.torch.gradients import GradMode, wrapped
from tensorcli.dialects.torch.nn.layer import bind
from tensorcli.dialects.torch.nn.weights import is_parameter
from tensorcli.dialects.torch.training import flow
from tensorcli.lang.frames import fresh, seen
from tensorcli.lang.protocols import listed
from tensorcli.values import Object, OpenList, Tensor, Unknown, fail, forget, touch


def _not_computed(what: str, kind: type | None = None) -> Unknown:
    return Unknown(f"{what} is not computed", kind)


class _Saved(Object):
    def state_dict(self) -> object:
        return Unknown("the state of training is not computed", harmless=True)

    def load_state_dict(self, state_dict: object) -> None:
        """Nothing in it has a shape that is followed."""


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
        given = param_group["params"]
        params = [given] if isinstance(given, Tensor) else _items(given)
        params = [item[1] if isinstance(item, tuple) and len(item) == 2 else item for item in params]
        for item in params:
            if not isinstance(item, Tensor | Unknown):
                message = f"an optimizer takes tensors, and got {described(item)}"
                fail("argument-type", message, hints=["pass model.parameters()"], raises="TypeError")
            if isinstance(item, Tensor) and not item.extras and flow.is_tracked(item) and flow.is_certain():
                message = (
                    "an optimizer takes tensors that were made directly, and got one that was computed from others"
                )
                fail("no-gradient", message, hints=["write x.detach().requires_grad_()"], raises="ValueError")
        touch(self.param_groups)
        self.param_groups.append({**self.defaults, **param_group, "params": params})

    def zero_grad(self, set_to_none: object = True) -> None:
        """Gradients have shapes here and no values, so there is nothing to clear."""

    def step(self, closure: object = None) -> object:
        loss = None if closure is None else wrapped(GradMode(True), closure)()
        for group in self.param_groups:
            for tensor in group["params"]:
                if isinstance(tensor, Tensor):
                    forget(tensor)
        return loss


class _Listed(Optimizer):
    _signature: ClassVar[str]

    def __init__(self, /, *args: object, **kwargs: object) -> None:
        ignored = ("foreach", "fused", "capturable", "differentiable", "maximize")
        kept = {name: value for name, value in kwargs.items() if name not in ignored}
        given = bind(f"optim.{type(self).__name__}", f"params, {self._signature}", args, kept)
        switches = {name: kwargs.get(name, None if name in ("foreach", "fused") else False) for name in ignored}
        Optimizer.__init__(self, given.pop("params"), given | switches)
        self.state = _not_computed("an optimizer's state")


_MOMENTS = "betas=(0.9, 0.999), eps=1e-08"
_OPTIMIZERS = {
    "SGD": "lr=0.001, momentum=0, dampening=0, weight_decay=0, nesterov=False",
    "Adam": f"lr=0.001, {_MOMENTS}, weight_decay=0, amsgrad=False, decoupled_weight_decay=False",
    "AdamW": f"lr=0.001, {_MOMENTS}, weight_decay=0.01, amsgrad=False",
    "Adamax": f"lr=0.002, {_MOMENTS}, weight_decay=0",
    "NAdam": f"lr=0.002, {_MOMENTS}, weight_decay=0, momentum_decay=0.004, decoupled_weight_decay=False",
    "RAdam": f"lr=0.001, {_MOMENTS}, weight_decay=0, decoupled_weight_decay=False",
    "SparseAdam": f"lr=0.001, {_MOMENTS}",
    "Adadelta": "lr=1.0, rho=0.9, eps=1e-06, weight_decay=0",
    "Adafactor": "lr=0.01, beta2_decay=-0.8, eps=(None, 0.001), d=1.0, weight_decay=0.0",
    "Adagrad": "lr=0.01, lr_decay=0, weight_decay=0, initial_accumulator_value=0, eps=1e-10",
    "ASGD": "lr=0.01, lambd=0.0001, alpha=0.75, t0=1000000.0, weight_decay=0",
    "RMSprop": "lr=0.01, alpha=0.99, eps=1e-08, weight_decay=0, momentum=0, centered=False",
    "Rprop": "lr=0.01, etas=(0.5, 1.2), step_sizes=(1e-06, 50)",
    "LBFGS": (
        "lr=1, max_iter=20, max_eval=None, tolerance_grad=1e-07, tolerance_change=1e-09, history_size=100,"
        " line_search_fn=None"
    ),
}


class LRScheduler(_Saved):
    """A rate decides no shape, so from now on it is an unknown number."""

    def __init__(self, optimizer: object, *args: object, **kwargs: object) -> None:
        self.optimizer, self.last_epoch = optimizer, _not_computed("the scheduler's epoch", int)
        groups: list[dict[str, Any]] = optimizer.param_groups if isinstance(optimizer, Optimizer) else [{"lr": None}]
        self.base_lrs = [group.get("lr") for group in groups]
        for group in groups:
            touch(group)
            group.update(initial_lr=group.get("lr"), lr=_not_computed("a scheduled rate", float))

    def __getattr__(self, name: str) -> object:
        if name in ("_last_lr", "_step_count"):
            return _not_computed("a scheduled rate")
        raise AttributeError(name)

    def step(self, *args: object, **kwargs: object) -> None:
        """The rates are already unknown."""

    def get_last_lr(self) -> list[object]:
        return [_not_computed("a scheduled rate", float) for _ in self.base_lrs]

    get_lr = get_last_lr


class ReduceLROnPlateau(LRScheduler):
    def step(self, metrics: object, epoch: object = None) -> None:  # type: ignore[override]
        """The rates are already unknown."""


_SCHEDULERS = (
    "LambdaLR MultiplicativeLR StepLR MultiStepLR ConstantLR LinearLR ExponentialLR PolynomialLR CosineAnnealingLR"
    " SequentialLR ChainedScheduler CyclicLR OneCycleLR CosineAnnealingWarmRestarts"
)


ROWS = [
    Member("optim.Optimizer optim.optimizer.Optimizer", Optimizer),
    *(
        Member(f"optim.{name} optim.{name.lower()}.{name}", type(name, (_Listed,), {"_signature": signature}))
        for name, signature in _OPTIMIZERS.items()
    ),
    Member("optim.lr_scheduler.ReduceLROnPlateau", ReduceLROnPlateau),
    Member("optim.swa_utils.SWALR", type("SWALR", (LRScheduler,), {})),
    Member("optim.lr_scheduler.LRScheduler optim.lr_scheduler._LRScheduler", LRScheduler),
    *(Member(f"optim.lr_scheduler.{name}", type(name, (LRScheduler,), {})) for name in _SCHEDULERS.split()),
]
