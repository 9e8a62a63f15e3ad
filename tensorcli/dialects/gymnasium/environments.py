"""Environments, and vectors of environments."""

from __future__ import annotations

import re
from typing import Any

from tensorcli.binding.rows import Member, Routine
from tensorcli.binding.settings import no_effect
from tensorcli.dialects.companions.models import array
from tensorcli.dialects.gymnasium.spaces import Box, Discrete, Space, fits
from tensorcli.dialects.gymnasium.versions import is_old, observation_in, started
from tensorcli.lang.frames import seen
from tensorcli.lang.protocols import call, get_attribute, get_item, listed
from tensorcli.shapes import Shape, Size, shape_text
from tensorcli.shapes.algebra import local_symbol
from tensorcli.values import Object, Tensor, Unknown, current, unsupported
from tensorcli.values.arguments import harmless

# The observation's features, and the number of actions or the shape of one.
_CLASSIC: dict[str, tuple[int, int | Shape]] = {
    "CartPole": (4, 2),
    "MountainCar": (2, 3),
    "Acrobot": (6, 3),
    "Pendulum": (3, (1,)),
    "MountainCarContinuous": (2, (1,)),
}
_MUJOCO = r"Reacher|Pusher|Inverted(Double)?Pendulum|HalfCheetah|Hopper|Swimmer|Walker2d|Ant|Humanoid(Standup)?"
_ATARI = r"ALE/[A-Za-z]+|[A-Za-z]+(NoFrameskip|Deterministic)"


class _OpenSizes(dict[tuple[str, str], Size]):
    """By environment and by name, so that one that is made twice has the same sizes."""


def _drawn(kind: type | None = None) -> Unknown:
    return Unknown("the environment is not simulated", kind)


def _ends() -> range:
    """One for each flag by which `step` tells that an episode is over."""
    return range(1 if is_old() else 2)


def space_of(env: object, name: str) -> Any:
    found = get_attribute(env, name)
    if not isinstance(found, Space):
        raise (found if isinstance(found, Unknown) else Unknown(f"this {name} is not followed")).blocks()
    return found


def _note_action(action: object, space: Space) -> None:
    """Each environment decides for itself what it does with an action that is not of its space."""
    if isinstance(action, Tensor) and not fits(action.shape, space.shape):
        Unknown(f"the action is {shape_text(action.shape)}, and its space is {shape_text(space.shape)}").report()


def note_observation(observation: object, space: Space) -> None:
    if isinstance(observation, Tensor) and not fits(observation.shape, space.shape):
        Unknown(f"an observation of {shape_text(observation.shape)} is not of its space").report()


class Env(Object):
    """The base of a program's own environment."""

    render_mode = None
    unwrapped = property(lambda self: self)
    np_random = spec = property(lambda self: _drawn())
    close = no_effect

    @harmless("* seed options")
    def reset(self) -> Any:
        """The library's only seeds `np_random`."""

    @harmless("seed")
    def seed(self) -> Unknown:
        return _drawn() if is_old() else unsupported("from Gym 0.26 on, reset takes the seed")


class _Registered(Env):
    def __init__(self, observation_space: Space, action_space: Space) -> None:
        self.observation_space, self.action_space = observation_space, action_space

    @harmless("* seed options")
    def reset(self) -> Any:
        return started(self.observation_space.sample(), _drawn())

    def step(self, action: object) -> Any:
        _note_action(action, self.action_space)
        return self.observation_space.sample(), _drawn(float), *(_drawn(bool) for _ in _ends()), _drawn()

    def render(self, mode: object = None) -> Unknown:
        return _drawn() if mode is None or is_old() else unsupported("from Gym 0.26 on, make takes the render_mode")


class _Atari(_Registered):
    ale = get_action_meanings = property(lambda self: _drawn())


def _open_size(environment: object, noun: str) -> Size:
    return current().state(_OpenSizes).setdefault((str(environment), noun), local_symbol(noun))


@harmless("max_episode_steps disable_env_checker * render_mode")
def make(id: object, **options: object) -> object:
    """Classic control has its sizes, and MuJoCo and Atari have symbols. Any other environment is unknown."""
    name = id.rpartition("-v")[0] if isinstance(id, str) else ""
    if name in _CLASSIC and not options:
        features, actions = _CLASSIC[name]
        return _Registered(
            Box(0, 1, (features,)), Discrete(actions) if isinstance(actions, int) else Box(0, 1, actions)
        )
    if re.fullmatch(_MUJOCO, name) and not options:
        return _Registered(Box(0, 1, (_open_size(id, "obs_dim"),), "float64"), Box(0, 1, (_open_size(id, "act_dim"),)))
    if re.fullmatch(_ATARI, name) and not options:
        return _Atari(Box(0, 255, (_open_size(id, "height"), 160, 3), "uint8"), Discrete(_open_size(id, "n_actions")))
    return Unknown("the spaces of this environment are not known")


class SyncVectorEnv(Object):
    """Observations, rewards and actions get a first axis, with an entry for each environment."""

    close = no_effect

    @harmless("* copy autoreset_mode")
    def __init__(self, env_fns: object) -> None:
        self.envs = [call(make_one) for make_one in listed(seen(env_fns))]
        self.num_envs = len(self.envs)
        self.single_observation_space = space_of(get_item(self.envs, 0), "observation_space")
        self.single_action_space = space_of(self.envs[0], "action_space")
        self.observation_space = self.single_observation_space._batched(self.num_envs)
        self.action_space = self.single_action_space._batched(self.num_envs)

    def _stacked(self, observation: object) -> Tensor:
        note_observation(observation, self.single_observation_space)
        return self.observation_space.sample()  # type: ignore[no-any-return]

    @harmless("* seed")
    def reset(self) -> Any:
        first = call(get_attribute(self.envs[0], "reset"), **({} if is_old() else {"seed": None, "options": None}))
        return started(self._stacked(observation_in(first)), _drawn())

    def step(self, actions: object) -> Any:
        _note_action(actions, self.action_space)
        outcome = call(get_attribute(self.envs[0], "step"), self.single_action_space.sample())
        rewards, *ends = (array((self.num_envs,), dtype) for dtype in ("float64", *("bool" for _ in _ends())))
        return self._stacked(get_item(outcome, 0)), rewards, *ends, _drawn()


ROWS = [
    Routine("make", make),
    Member("Env", Env),
    Member("vector.SyncVectorEnv vector.AsyncVectorEnv", SyncVectorEnv),
]
