"""fleet on many snapshots."""

import subprocess
import tempfile
from pathlib import Path

from timing import Bench, Figures, judge


def snapshot_of_a_server(bench: Bench, folder: Path, changes: str) -> str:
    variables = subprocess.check_output([bench.build / "tests/lay_out", folder, "server", changes], text=True).split()
    command = ["env", "-i", *variables, "GPUWHY_NODE=NODE", str(bench.gpuwhy), "--host-root", str(folder)]
    return subprocess.run([*command, "--no-redact", "--save", "-"], stdout=subprocess.PIPE, text=True).stdout


def read_fleet(bench: Bench, folder: Path, nodes: int) -> Figures:
    """One node in a hundred has bad memory."""
    good, bad = (snapshot_of_a_server(bench, folder / "node", one) for one in ("", "gpu.3.uncorrected_errors = 2"))
    snapshots = folder / str(nodes)
    snapshots.mkdir()
    for node in range(nodes):
        text = (good if node % 100 else bad).replace('"NODE"', f'"n{node}"').replace("-000000000000", f"-{node:012}")
        (snapshots / f"n{node}.json").write_text(text)
    print(f"  {nodes} snapshots of {len(good) / 1000:.0f} kB")
    return bench.compare(
        {
            "floor: grep, reading them": (["grep", "-rc", "gpuwhy_snapshot", snapshots], 0),
            "gpuwhy fleet": ([bench.gpuwhy, "fleet", snapshots], 1),
        },
        rounds=3,
    )[1]


def measure_fleet(bench: Bench) -> None:
    print("fleet, of eight-GPU nodes")
    with tempfile.TemporaryDirectory() as folder:
        small, large = (read_fleet(bench, Path(folder), nodes) for nodes in (1000, 10000))
    judge("seconds", large.seconds, 10)
    judge("MB", large.megabytes, 500)
    judge("time for each node, against the small fleet", large.seconds / small.seconds / 10, 1.2)
