"""How long `mutate` takes on SetupContracts, here and in an earlier release.

python benchmarks/mutation.py PUBLISHED.tla
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

RELEASE = "a57b5d7"
ROOT = Path(__file__).resolve().parent.parent
_COMMAND = ["-m", "tlaconform", "mutate", "setup-steps", "setup-operators"]


def measure(reference: Path) -> tuple[float, float]:
    """Our seconds and the release's, each with an empty cache. Both must judge every mutant alike.

    `reference` is the published SetupContracts. Both run with this Python and its packages, and on
    the release's own examples, so that they have the same work to do.
    """
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        release = unpack_release(folder)
        ours, our_statuses = _run(ROOT, release, reference, folder / "ours")
        theirs, their_statuses = _run(release, release, reference, folder / "theirs")
    if differing := sorted({id_ for id_, _ in our_statuses ^ their_statuses}):
        raise SystemExit(f"release {RELEASE} judges these otherwise: {', '.join(differing)}")
    return ours, theirs


def unpack_release(folder: Path) -> Path:
    archive, checkout = folder / "release.zip", folder / "release"
    subprocess.run(["git", "archive", "--output", archive, RELEASE], cwd=ROOT, check=True)
    with zipfile.ZipFile(archive) as files:
        files.extractall(checkout)
    return checkout


def _run(
    checkout: Path, examples: Path, reference: Path, scratch: Path
) -> tuple[float, set[tuple[str, str]]]:
    """The seconds of one run, and the id and the status of each mutant."""
    scratch.mkdir()
    harness, report = checkout / "harness", scratch / "report.json"
    subprocess.run([sys.executable, "-m", "compileall", "-q", harness], check=True)
    command = [sys.executable, *_COMMAND, f"--module={reference.resolve()}", f"--json={report}"]
    places = {"PYTHONPATH": str(harness), "TLACONFORM_CACHE_DIR": str(scratch / "cache")}
    start = time.perf_counter()
    done = subprocess.run(
        command, cwd=examples, env=os.environ | places, capture_output=True, text=True
    )
    seconds = time.perf_counter() - start
    if done.returncode:
        raise SystemExit(f"mutate failed in {checkout}:\n{done.stdout}{done.stderr}")
    mutants = json.loads(report.read_text(encoding="utf-8"))["mutants"]
    return seconds, {(each["id"], each["status"]) for each in mutants}


if __name__ == "__main__":
    ours, theirs = measure(Path(sys.argv[1]))
    print(f"{ours:.1f} s against {theirs:.1f} s in release {RELEASE}: {ours / theirs:.2f}x")
