"""What is known of a pretrained model by its name: its config.json if that is on this machine, or else symbols."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from tensorcli.binding.rows import Property, Routine
from tensorcli.dialects.torch.training.environment import logger, set_seed
from tensorcli.shapes import Size
from tensorcli.shapes.algebra import local_symbol
from tensorcli.values import Unknown, current, disk, unsupported

LARGEST_CONFIG = 1 << 24  # bytes
# Keywords of `from_pretrained` that say only how files are fetched and where weights are put.
LOADING = (
    "force_download local_files_only token use_auth_token proxies resume_download trust_remote_code device_map"
    " low_cpu_mem_usage use_safetensors attn_implementation ignore_mismatched_sizes from_tf weights_only"
)


class _OpenSizes(dict[tuple[object, str], Size]):
    """By model and by name, so that a model that is loaded twice has the same sizes."""


def open_size(model: object, name: str) -> Size:
    if (known := disk.name_of(model)) is None:
        return local_symbol(name)
    return current().state(_OpenSizes).setdefault((known, name), local_symbol(name))


def _cached(name: str, cache: str | None, revision: str) -> Path | None:
    home = os.environ.get("HF_HOME") or os.path.join(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    root = disk.locate(cache or os.environ.get("HF_HUB_CACHE") or os.path.join(home, "hub"))
    if root is None:
        return None
    folder = Path(root, f"models--{name.replace('/', '--')}")
    reference = folder / "refs" / revision
    return folder / "snapshots" / (reference.read_text().strip() if reference.is_file() else revision)


def saved_config(model: object, options: dict[str, Any]) -> dict[str, Any] | None:
    """The config.json of a folder or of the local cache. The options that say where it is are taken out."""
    for keyword in LOADING.split():
        options.pop(keyword, None)
    place = options.pop("cache_dir", None), options.pop("revision", None) or "main", options.pop("subfolder", "")
    name, path, (cache, revision, subfolder) = disk.name_of(model), disk.locate(model), map(disk.name_of, place)
    if name is None or path is None or revision is None or subfolder is None or (place[0] and cache is None):
        return None
    try:
        written = os.path.join(path, "config.json") in current().state(disk.Disk).saved
        folder = Path(path) if written or os.path.exists(path) else _cached(name, cache, revision)
        found = disk.find(folder if folder is None or folder.is_file() else folder / subfolder / "config.json")
        if not isinstance(found, disk.OnDisk):
            return None
        if os.path.getsize(found.path) > LARGEST_CONFIG:
            unsupported(f"the config.json of {name} is past the limit of {LARGEST_CONFIG >> 20} MB")
        contents = json.loads(Path(found.path).read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        unsupported(f"the config.json of {name} cannot be read: {error}")
    return contents if isinstance(contents, dict) else unsupported(f"the config.json of {name} holds no settings")


def note_saved(folder: object) -> None:
    name = disk.name_of(folder)
    disk.write(Unknown("the folder is not known") if name is None else os.path.join(name, "config.json"))


def schedule() -> Unknown:
    """A schedule of learning rates changes no shape."""
    return Unknown("a schedule is not followed", harmless=True)


_SCHEDULES = ["get_scheduler", *(f"get_{kind}_schedule_with_warmup" for kind in ("linear", "cosine", "constant"))]

ROWS = [
    Routine("set_seed", set_seed, "seed, deterministic: _ = False"),
    Property("logging utils.logging", logger),
    Property(" ".join(f"{name} optimization.{name}" for name in _SCHEDULES), schedule),
]
