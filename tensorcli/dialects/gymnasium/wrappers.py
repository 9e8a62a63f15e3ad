"""Wrappers: the bases of a program's own, and the library's, under the names of releases 0.29 and 1."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.convert import to_shape, to_size
from tensorcli.binding.rows import Member, Routine
from tensorcli.dialects.gymnasium.environments import Env, note_observation, space_of
from tensorcli.dialects.gymnasium.spaces import Box, Space
from tensorcli.dialects.gymnasium.versions import is_old
from tensorcli.dialects.numpy.policy import POLICY
from tensorcli.lang.frames import runtime
from tensorcli.lang.protocols import call, get_attribute, get_item
from tensorcli.shapes import Shape, product
from tensorcli.values import unsupported
from tensorcli.values.arguments import harmless


class Wrapper(Env):
    """Hands on to `env` whatever a subclass does not define."""

    unwrapped = property(lambda self: get_attribute(self.env, "unwrapped"))

    def __init__(self, env: object) -> None:
        self.env = env

    def __class_getitem__(cls, _: object) -> type:
        return cls

    def __getattr__(self, name: str) -> Any:
        handed_on = name in ("observation_space", "action_space", "metadata") or (
            "gym" in runtime().flags and name[0] != "_"
        )
        if not handed_on or "env" not in vars(self):
            raise AttributeError(name)  # of Gymnasium, only release 0.29 hands on the rest
        return get_attribute(self.env, name)

    def reset(self, **options: object) -> Any:
        return call(get_attribute(self.env, "reset"), **options)

    def step(self, action: object) -> Any:
        return call(get_attribute(self.env, "step"), action)

    def render(self, *given: object, **options: object) -> object:
        return call(get_attribute(self.env, "render"), *given, **options)

    def _changed(self, outcome: object, count: int, position: int, method: str) -> tuple[object, ...]:
        parts = [get_item(outcome, n) for n in range(count)]
        parts[position] = call(get_attribute(self, method), parts[position])
        return tuple(parts)


class ObservationWrapper(Wrapper):
    def reset(self, **options: object) -> Any:
        first = super().reset(**options)
        return (
            call(get_attribute(self, "observation"), first) if is_old() else self._changed(first, 2, 0, "observation")
        )

    def step(self, action: object) -> Any:
        return self._changed(super().step(action), 5 - is_old(), 0, "observation")


class RewardWrapper(Wrapper):
    def step(self, action: object) -> Any:
        return self._changed(super().step(action), 5 - is_old(), 1, "reward")


class ActionWrapper(Wrapper):
    def step(self, action: object) -> Any:
        return super().step(call(get_attribute(self, "action"), action))


class _Reshaped(ObservationWrapper):
    def __init__(self, env: object, shape: Shape, dtype: str | None = None) -> None:
        self.env, self._inner = env, _box(env)
        self.observation_space = Box(0, 1, shape, dtype or self._inner._dtype)

    def observation(self, observation: object) -> object:
        note_observation(observation, self._inner)
        return self.observation_space.sample()


class _Transformed(ObservationWrapper):
    def __init__(self, env: object, func: object, observation_space: Space | None = None) -> None:
        self.env, self.observation = env, lambda observation: call(func, observation)
        if observation_space is not None:
            self.observation_space = observation_space


def _box(env: object, picture: bool = False) -> Box:
    space = space_of(env, "observation_space")
    if not isinstance(space, Box) or (picture and len(space.shape) not in (2, 3)):
        unsupported("this wrapper is not supported with such an observation space")
    return space


@harmless("...")
def wrapped(env: object) -> object:
    """This wrapper changes no shape, so the environment stands for it."""
    return env


def flattened(env: object) -> object:
    """Each observation becomes a vector."""
    return _Reshaped(env, (product(_box(env).shape),))


def resized(env: object, shape: object) -> object:
    """Each picture gets this height and width."""
    sizes = to_shape(POLICY, shape, "shape")
    return _Reshaped(env, (sizes[0], sizes[-1], *_box(env, picture=True).shape[2:]))


def greyed(env: object, keep_dim: bool = False) -> object:
    """Each picture loses its colours."""
    return _Reshaped(env, _box(env, picture=True).shape[:2] + (1,) * keep_dim)


@harmless("* lz4_compress padding_type")
def stacked(env: object, num_stack: object = None, *, stack_size: object = None) -> object:
    """The latest observations, on a new first axis."""
    count = to_size(POLICY, stack_size if num_stack is None else num_stack, "the number of frames")
    return _Reshaped(env, (count, *_box(env).shape))


@harmless("epsilon")
def normalized(env: object) -> object:
    """Each observation becomes float32, as from release 1 on."""
    if "gym" in runtime().flags:
        unsupported("Gym's NormalizeObservation is not supported")
    return _Reshaped(env, _box(env).shape, "float32")


_KEEPING = "RecordEpisodeStatistics RecordVideo TimeLimit ClipAction NormalizeReward TransformReward ClipReward"

ROWS = [
    *(Member(kind.__name__, kind) for kind in (Wrapper, ObservationWrapper, RewardWrapper, ActionWrapper)),
    Routine(" ".join(f"wrappers.{name}" for name in _KEEPING.split()), wrapped),
    Member("wrappers.TransformObservation", _Transformed),
    Routine("wrappers.NormalizeObservation", normalized),
    Routine("wrappers.FlattenObservation", flattened),
    Routine("wrappers.ResizeObservation", resized),
    Routine("wrappers.GrayScaleObservation wrappers.GrayscaleObservation", greyed),
    Routine("wrappers.FrameStack wrappers.FrameStackObservation", stacked),
]
