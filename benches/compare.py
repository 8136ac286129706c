#!/usr/bin/env python3
"""Run our driver and its peers on one generated program; check the checksums, print the ratios."""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "blocks-rust-peers"
TREE = ["build", "walk", "copy", "equals"]
COLD = ["repmin", "check", "live", "calls"]
THREADS = ["check2", "live2", "calls2"]
SUPPORTED = {
    "ours": [*COLD, *THREADS, *TREE],
    "jastadd": [*COLD, "edit", *THREADS, *TREE],
    "salsa": ["check", "live", "calls", "edit", "check2", "calls2"],
    "by-hand": [*COLD, "edit", *TREE],
}
TIMEOUT_S = 180


def output(command: list[str], timeout: float | None = None) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=timeout).stdout


def drivers(ours: str) -> dict[str, list[str]]:
    manifest = HERE / "rust-peers" / "Cargo.toml"
    output(["cargo", "build", "-q", "--release", "--locked", f"--manifest-path={manifest}", f"--target-dir={CACHE}"])
    found = {"ours": shlex.split(ours)} if ours else {}
    if "JASTADD_JAR" in os.environ:
        found["jastadd"] = [str(HERE / "jastadd" / "run")]
    else:
        print("JASTADD_JAR is not set: JastAdd is left out", file=sys.stderr)
    return found | {"salsa": [str(CACHE / "release/with-salsa")], "by-hand": [str(CACHE / "release/by-hand")]}


def measure(system: str, driver: list[str], program: Path, workload: str, checksum: str) -> float:
    try:
        _, got, millis = output([*driver, str(program), workload], TIMEOUT_S).split()
    except subprocess.TimeoutExpired:
        return float("inf")
    if got != checksum:
        sys.exit(f"{system} {workload}: checksum {got}, expected {checksum}")
    return float(millis)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=SUPPORTED["ours"])
    parser.add_argument("--ours", default="target/release/blocks", help="our driver; empty for the peers alone")
    parser.add_argument("--program", default="", help="options for generate.py, as one string")
    parser.add_argument("--without", action="append", default=[], help="a peer to leave out")
    parser.add_argument("--passes", type=int, default=3, help="turns that each system takes")
    parser.add_argument("--json", action="store_true", help="print milliseconds by workload and system")
    args = parser.parse_args()

    systems = {name: driver for name, driver in drivers(args.ours).items() if name not in args.without}
    results: dict[str, dict[str, float]] = {}
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "program.txt"
        program.write_text(output([str(HERE / "generate.py"), *shlex.split(args.program)]))
        expected = dict(line.split() for line in output([str(HERE / "expected.py"), str(program)]).splitlines())
        for workload in args.workloads:
            checksum = expected.get(workload.removesuffix("2"), expected["nodes"])
            times: dict[str, list[float]] = {name: [] for name in systems if workload in SUPPORTED[name]}
            for _ in range(args.passes):
                for name, taken in times.items():
                    taken.append(measure(name, systems[name], program, workload, checksum))
            row = results[workload] = {name: statistics.median(taken) for name, taken in times.items()}
            if not args.json:
                cells = [
                    f"{name} {millis:.2f} ms" + (f" ({millis / row['ours']:.1f}x ours)" if "ours" in row else "")
                    for name, millis in row.items()
                ]
                print(f"{workload:7}", " | ".join(cells), flush=True)
    if args.json:
        print(json.dumps(results))


if __name__ == "__main__":
    main()
