"""What `gpuwhy run` costs the program that it watches."""

import contextlib
import math
import statistics
import subprocess
from pathlib import Path
from subprocess import PIPE

from timing import Bench, judge

LAUNCH = """
x = torch.ones(8, device="cuda")
count = 2000

def step():
    x.add_(1)
"""
TRAINING = """
layer = torch.nn.TransformerEncoderLayer(768, 12, 3072, batch_first=True, device="cuda", dtype=torch.bfloat16)
model = torch.nn.TransformerEncoder(layer, 12)
optimizer = torch.optim.AdamW(model.parameters())
batch = torch.randn(16, 512, 768, device="cuda", dtype=torch.bfloat16)
count = 1

def step():
    model(batch).square().mean().backward()
    optimizer.step()
    optimizer.zero_grad()
"""
TURNS = """
import os, sys, time, torch
{work}
def microseconds():
    start = time.perf_counter()
    for _ in range(count):
        step()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / count * 1e6

print("ready", flush=True)
for _ in sys.stdin:
    best = min(microseconds(), microseconds())
    # Or all of them together would fill the GPU.
    torch.cuda.empty_cache()
    # The cores of a virtual machine differ in speed. PyTorch's other threads have started by now, and stay free.
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    print(best, flush=True)
"""
ROUNDS = 10


def best_times(commands: list[list[str | Path]]) -> list[float]:
    """Two Pythons differ by more than the tracer costs, so many start at once, and then take turns."""
    with contextlib.ExitStack() as stack:
        pipes = []
        for command in commands:
            process = subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=subprocess.DEVNULL, bufsize=0)
            stack.enter_context(process)
            assert process.stdin and process.stdout
            pipes.append((process.stdin, process.stdout))
        for _, answers in pipes:
            answers.readline()
        best = [math.inf] * len(pipes)
        for _ in range(ROUNDS):
            for index, (orders, answers) in enumerate(pipes):
                orders.write(b"\n")
                best[index] = min(best[index], float(answers.readline()))
        return best


def measure_watching(bench: Bench, environment: Path | None) -> None:
    print("run")
    watched: list[str | Path] = [bench.gpuwhy, "run", "--"]
    program = ["python3", "-c", "pass"]
    bare, traced = bench.compare(
        {"floor: python3 -c pass": (program, 0), "under gpuwhy run": ([*watched, *program], 0)}, rounds=15
    )
    judge("ms added to start-up", (traced.seconds - bare.seconds) * 1000, 50)
    if environment is None or bench.once([bench.build / "bench/bare_context"]).status != 0:
        print("  skipped: the loops need a GPU and --env\n")
        return
    for name, work, pairs, limit in (("a launch", LAUNCH, 32, 3), ("a transformer's training step", TRAINING, 10, 2)):
        loop: list[str | Path] = [environment / "bin/python", "-c", TURNS.format(work=work)]
        times = best_times([loop, watched + loop] * pairs)
        alone, under_run = statistics.mean(times[::2]), statistics.mean(times[1::2])
        error = math.sqrt((statistics.variance(times[::2]) + statistics.variance(times[1::2])) / pairs)
        print(f"  {name}: {alone:.2f} us alone, and {under_run:.2f} under gpuwhy run, in {pairs} processes of each")
        judge(
            f"percent slower, with a standard error of {100 * error / alone:.1f}", 100 * (under_run / alone - 1), limit
        )
