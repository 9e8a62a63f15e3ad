"""What the real frameworks answer, cached on disk. Delete the cache after upgrading one of them."""

import json
import os
import re
import sqlite3
import subprocess
import tempfile
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import platformdirs

WORKER = Path(__file__).with_name("oracle_worker.py")
CACHE = platformdirs.user_cache_path("tensorcli") / "oracle.sqlite"
MENTIONS = {
    "torch": r"(?<![\w.])(torch|F|nn)\.",
    "tensorflow": r"(?<![\w.])(tf|keras)\.",
    "jax": r"(?<![\w.])(jax|jnp)\.",
}

QUIET_AND_SINGLE_THREADED = {
    **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "MKL", "OPENBLAS")},
    "TF_NUM_INTRAOP_THREADS": "1",
    "TF_NUM_INTEROP_THREADS": "1",
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "JAX_DISABLE_MOST_OPTIMIZATIONS": "1",  # each call is compiled, and is run once
    "JAX_CPU_ENABLE_ASYNC_DISPATCH": "0",
    "XLA_FLAGS": "--xla_cpu_use_fusion_emitters=false --xla_cpu_parallel_codegen_split_count=1",
}


class OracleFailed(Exception):
    """The oracle's Python could not run the cases."""


def _evaluate(python, modules, sources):
    with tempfile.TemporaryFile("w+") as questions, tempfile.TemporaryFile("w+") as log:
        questions.writelines(json.dumps(source) + "\n" for source in sources)
        questions.seek(0)
        command, environment = [python, WORKER, *modules], os.environ | QUIET_AND_SINGLE_THREADED
        with subprocess.Popen(command, stdin=questions, stdout=subprocess.PIPE, stderr=log, env=environment) as worker:
            lines = worker.stdout.read().decode().splitlines()
        if len(lines) != len(sources):
            log.seek(0)
            raise OracleFailed(f"{log.read()[-400:]}{python} cannot be the oracle: see --oracle")
    return dict(zip(sources, lines))


def ask(python, sources, cache=CACHE):
    """For each source: its `status` (ok, error or dropped), and its `value` or the framework's `message`."""
    cache.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(cache, timeout=60)) as database:
        database.execute("CREATE TABLE IF NOT EXISTS answers (oracle, source, answer, PRIMARY KEY (oracle, source))")
        known, missing = {}, defaultdict(list)
        for source in dict.fromkeys(sources):
            query = "SELECT answer FROM answers WHERE oracle = ? AND source = ?"
            if rows := database.execute(query, (python, source)).fetchall():
                known[source] = rows[0][0]
            else:
                missing[tuple(name for name, pattern in MENTIONS.items() if re.search(pattern, source))].append(source)
        for modules, batch in missing.items():
            fresh = _evaluate(python, modules, batch)
            known.update(fresh)
            with database:
                database.executemany("REPLACE INTO answers VALUES (?, ?, ?)", [(python, *row) for row in fresh.items()])
    return {source: json.loads(answer) for source, answer in known.items()}
