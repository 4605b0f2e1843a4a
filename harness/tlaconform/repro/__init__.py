"""What the tests that `--repro` writes import. It needs no Java, TLC, spec or cache.

Values are written as Python literals. The code gets and gives them as it does under `check`.
"""

from tlaconform.repro.code import Code
from tlaconform.repro.concurrent import Call, ConcurrentCode
from tlaconform.repro.nodes import NodeCode
from tlaconform.repro.repeating import attempts, every_crash
from tlaconform.values.read import read_value as tla

__all__ = ["Call", "Code", "ConcurrentCode", "NodeCode", "attempts", "every_crash", "tla"]
