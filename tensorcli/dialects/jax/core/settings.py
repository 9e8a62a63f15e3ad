"""JAX's configuration, devices and debugging aids. There is one device."""

from __future__ import annotations

from tensorcli.binding.rows import Entry, Link, Member, Routine
from tensorcli.binding.settings import no_effect, quiet_block
from tensorcli.dialects.jax import trees
from tensorcli.dialects.jax.boundary import as_array
from tensorcli.dialects.jax.promotion import Config
from tensorcli.dialects.numpy.policy import POLICY as NUMPY
from tensorcli.lang.protocols import truth
from tensorcli.values import Object, Tensor, Unknown, current, unsupported
from tensorcli.values.arguments import harmless

_HARMLESS_OPTIONS = ("platform", "debug_nans", "matmul_precision", "cpu_devices", "threefry", "cache", "traceback")


class ArrayClass(Object):
    _type_name = "jax.Array"


def update(name: str, val: object) -> None:
    """jax_enable_x64 makes 64 bits the default."""
    if name == "jax_enable_x64" and (answer := truth(val)) is not None:
        current().state(Config).x64 = answer
    elif not any(word in name for word in _HARMLESS_OPTIONS):
        unsupported(f"the option {name} is not supported")


def device_put(x: object) -> object:
    """The same tree, of JAX's arrays."""
    return trees.mapped(as_array, x)


def device_get(x: object) -> object:
    """The same tree, of NumPy's arrays."""
    return trees.mapped(lambda leaf: NUMPY.to_tensor(leaf) if isinstance(leaf, Tensor) else leaf, x)


def block_until_ready(x: object) -> object:
    """The same tree."""
    return x


@harmless("...")
def constant(value: object) -> object:
    """As on a machine with one device."""
    return value


@harmless("...")
def devices() -> object:
    """A list of one device."""
    return [Unknown("a device is not followed", harmless=True)]


ROWS: list[Entry] = [
    Link("numpy", "jax.numpy"),
    Member("Array", ArrayClass()),
    Routine("config.update", update),
    Routine("device_put", device_put, "x, device: _ = None"),
    Routine("device_get", device_get),
    Routine("block_until_ready", block_until_ready),
    Routine("devices local_devices", devices),
    Routine("device_count local_device_count process_count", constant, "", value=1),
    Routine("process_index", constant, "", value=0),
    Routine("debug.print config.parse_flags_with_absl config.config_with_absl clear_caches", no_effect),
    Routine("named_scope default_device profiler.StepTraceAnnotation", quiet_block),
]
