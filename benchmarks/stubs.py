"""Generate, compile and import stubs for every module of a checkout of tlaplus/Examples.

    python benchmarks/stubs.py CHECKOUT [--library JAR] [--tlc] [--keep FOLDER]

Without --tlc no JVM starts, and types come from the text alone.
"""

import argparse
import ast
import sys
import time
import types
from collections import Counter
from pathlib import Path

from tlaconform.errors import TlaconformError
from tlaconform.project.settings import Settings
from tlaconform.stubs.evidence import gather
from tlaconform.stubs.plan import plan_stubs
from tlaconform.stubs.update import updated


def typed_parameters(source: bytes) -> Counter[str]:
    found = Counter[str]()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.arg) and node.annotation:
            found["parameters"] += 1
            found["typed"] += not ast.unparse(node.annotation).startswith(("Any", "typing.Any"))
    return found


def run(source: bytes, name: str) -> None:
    sys.modules["generated"] = module = types.ModuleType("generated")
    exec(compile(source, name, "exec", dont_inherit=True), module.__dict__)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--library", type=Path, action="append", default=[])
    parser.add_argument("--tlc", action="store_true", help="also ask TLC, for 10 s at most")
    parser.add_argument("--keep", type=Path, help="write the stubs into this folder")
    args = parser.parse_args()
    counts, start = Counter[str](), time.perf_counter()
    for number, spec in enumerate(sorted(args.checkout.rglob("*.tla"))):
        settings = Settings(spec=spec, libraries=tuple(args.library), timeout=10)
        try:
            evidence = gather(settings, settings, tlc=args.tlc)
        except TlaconformError as error:
            counts["unresolved"] += 1
            print(f"skipped {spec}: {error.message}")
            continue
        try:
            source = updated(None, plan_stubs(evidence)).content
            run(source, str(spec))
        except Exception as error:
            counts["failed"] += 1
            print(f"FAILED {spec}: {error!r}")
            continue
        counts += typed_parameters(source) + Counter(compiled=1)
        if args.keep:
            args.keep.mkdir(parents=True, exist_ok=True)
            (args.keep / f"stubs{number}_{spec.stem.lower()}.py").write_bytes(source)
    print(
        f"{counts['compiled']} compiled, {counts['failed']} failed,"
        f" {counts['unresolved']} could not be loaded, in {time.perf_counter() - start:.0f} s;"
        f" {counts['typed']} of {counts['parameters']} parameters have a type other than Any"
    )
    return int(counts["failed"] > 0)


if __name__ == "__main__":
    sys.exit(main())
