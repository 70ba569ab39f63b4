"""`gpuwhy check` beside a bare start of CUDA and nvidia-smi."""

import shutil
import subprocess
import time

from timing import Bench, Command, judge

# For some seconds after a context ends, CUDA starts faster than on a GPU at rest.
SECONDS_TO_COME_TO_REST = 10


def check_driver(bench: Bench) -> None:
    print("check, of the driver")
    bare = [bench.build / "bench/bare_context"]
    if bench.once(bare).status != 0:
        print("  skipped: this machine has no working GPU\n")
        return
    floor, check = bench.compare(
        {"floor: cuInit and a context": (bare, 0), "gpuwhy --no-env": ([bench.gpuwhy, "--no-env"], 0)}, rounds=11
    )
    judge("times the floor", check.seconds / floor.seconds, 2)


def check_passively(bench: Bench) -> None:
    bare = bench.build / "bench/bare_context"
    if shutil.which("nvidia-smi") is None or bench.once([bare]).status != 0:
        print("check --passive\n  skipped: it needs a working GPU and nvidia-smi\n")
        return
    commands: dict[str, tuple[Command, int]] = {
        "nvidia-smi": (["nvidia-smi"], 0),
        "floor: cuInit alone": ([bare, "--no-context"], 0),
        "gpuwhy --passive": ([bench.gpuwhy, "--passive"], 0),
    }

    def measure(situation: str) -> None:
        print(f"check --passive, {situation}")
        peer, _, check = bench.compare(commands, rounds=15)
        judge("times nvidia-smi", check.seconds / peer.seconds, 2)

    time.sleep(SECONDS_TO_COME_TO_REST)
    measure("on a GPU at rest")
    with subprocess.Popen([bare, "--hold"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as job:
        if job.stdout is None or not job.stdout.readline():
            raise SystemExit("the job made no context")
        measure("beside a job")
