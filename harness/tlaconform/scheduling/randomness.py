"""Seeding what a node takes from the system's source of randomness, so that a run repeats."""

from __future__ import annotations

import os
import random
from collections.abc import Callable
from typing import Any

from tlaconform.scheduling.actor import Actor
from tlaconform.scheduling.replacing import Patches


def replace_randomness(patches: Patches) -> None:
    """`secrets`, `uuid4` and `SystemRandom` all draw from `os.urandom`."""
    patches.function(os.urandom, _urandom)
    patches.methods(random.Random, "seed", _seed)


def _urandom(actor: Actor, urandom: Callable[[int], bytes], size: int) -> bytes:
    return node.random.randbytes(size) if (node := actor.scheduler.node) else urandom(size)


def _seed(actor: Actor, seed: Any, generator: Any, a: Any = None, version: int = 2) -> None:
    if a is None and (node := actor.scheduler.node):
        a = node.random.getrandbits(128)
    seed(generator, a, version)
