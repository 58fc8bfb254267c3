"""Measures the figures of docs/performance.md, with the tessera and tessera-bench on the PATH."""

import argparse
import csv
import json
import os
import re
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import calculix
import cases
import decks
import nonlinear_decks
import scaling
import solver_choice

Summary = dict[str, Any]
DECKS = decks.ALL | nonlinear_decks.ALL


def solver_seconds(summary: Summary) -> float:
    return float(sum(summary["seconds"][phase] for phase in ("assemble", "setup", "solve")))


def total(summary: Summary, count: str) -> int:
    return sum(step.get(count, 0) for step in summary["steps"])


class Benchmarks:
    def __init__(self, folder: Path, repeats: int) -> None:
        self.folder = folder
        self.repeats = repeats

    def command(self, name: str) -> list[str]:
        case = self.folder / f"{name}.{'inp' if name in DECKS else 'toml'}"
        if not case.exists():
            (cases.ALL | DECKS)[name](case)
        return ["tessera", "solve", str(case), "-o", str(self.folder)]

    def solve_once(self, name: str, options: Sequence[str], ranks: int) -> Summary:
        command = (["mpirun", "-n", str(ranks)] if ranks > 1 else []) + self.command(name) + list(options)
        self.remove_fields(name)
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        wall = time.perf_counter() - start
        return {**json.loads((self.folder / f"{name}.json").read_text()), "wall": wall}

    def solve(self, name: str, *options: str, ranks: int = 1, repeats: int = 1) -> Summary:
        """Prints and returns the run with the median wall time."""
        runs = sorted((self.solve_once(name, options, ranks) for _ in range(repeats)), key=lambda run: run["wall"])
        run = runs[len(runs) // 2]
        step, dofs = run["steps"][0], run["dofs"]
        phases = " ".join(f"{seconds:.2f}" for seconds in run["seconds"].values())
        line = f"{name:22} {run['backend']} x{ranks} {dofs:>11,} DOF {total(run, 'iterations'):3} iterations"
        if "newton_iterations" in step:
            line += f" in {total(run, 'newton_iterations')} of Newton's and {total(run, 'increments')} increments"
        line += " after a fallback" if step["fallback"] else ""
        line += f", solver {solver_seconds(run):.2f} s, process {run['wall']:.2f} s ({phases})"
        if ranks == 1:
            line += f", bytes/DOF {run['peak_bytes']['host'] // dofs} host {run['peak_bytes']['device'] // dofs} GPU"
        else:
            line += f", halo {step['halo']['bytes'] / 1e6:.2f} MB in {step['halo']['messages']:.0f} messages"
        print(line, flush=True)
        return run

    def solve_each(self, names: Iterable[str], *options: str, repeats: int = 1) -> None:
        for name in names:
            self.solve(name, *options, repeats=repeats)
            self.remove_fields(name)

    def remove_fields(self, name: str) -> None:
        for ending in ("vtkhdf", "frd"):
            (self.folder / f"{name}.{ending}").unlink(missing_ok=True)

    def kernels(self) -> None:
        """Dense products, scatter-add and sparse products."""
        for command in ("gemm", "scatter"):
            subprocess.run(["tessera-bench", command], check=True)

    def operators(self) -> None:
        """The product in each form, and assembly."""
        bracket = str(cases.bracket_mesh(self.folder, 1.35))
        for options in (
            ["--cells", "74"],
            ["--mesh", bracket, "--refine", "1"],
            ["--type", "hex8", "--cells", "100"],
            ["--type", "hex20", "--cells", "60"],
        ):
            subprocess.run(["tessera-bench", "apply", *options], check=True)

    def refresh(self) -> None:
        """New values in a solver, beside a new solver."""
        subprocess.run(["tessera-bench", "refresh", "--cells", "74"], check=True)

    def factor(self) -> None:
        """The direct solver's phases on a cube and a plate; then at a tenth of the size on two cores, beside MUMPS."""
        subprocess.run(["tessera-bench", "factor"], check=True)
        on_cpu = ["tessera-bench", "factor", "--backend", "cpu", "--mumps"]
        subprocess.run(on_cpu, check=True, env={**os.environ, "OMP_NUM_THREADS": "2"})

    def choice(self) -> None:
        """`auto` beside both solvers on a GPU, from 1,000 to a million unknowns."""
        solver_choice.compare(self.folder, "cuda", self.repeats)

    def cpu_choice(self) -> None:
        """The same on the CPU."""
        solver_choice.compare(self.folder, "cpu", self.repeats)

    def large(self) -> None:
        """Solves of 1 to 10 million unknowns."""
        self.solve_each(["cube-34", "cube-74", *cases.LARGE], repeats=self.repeats)

    def decks(self) -> None:
        """The bracket as a deck: plain, with results in a .frd file, and with a rigid pin, a tie and a coupling."""
        self.solve_each(decks.ALL, repeats=self.repeats)

    def modes(self) -> None:
        """The bracket's ten lowest frequencies, and its three lowest buckling factors."""
        self.solve_each(cases.MODES, repeats=self.repeats)

    def transients(self) -> None:
        """100 steps of heat conduction in the bracket, and 100 of its swing under a sudden load."""
        self.solve_each(cases.TRANSIENTS, repeats=self.repeats)

    def nonlinear(self) -> None:
        """The bracket as it radiates and as it yields, a rubber block, a stretched slab, and the tangent's product."""
        self.solve_each([*cases.NONLINEAR, "deck-plastic", "deck-rubber"], repeats=self.repeats)
        subprocess.run(["tessera-bench", "tangent", "--cells", "74"], check=True)

    def cpu_plastic(self) -> None:
        """The coarse bracket as it yields, on two CPU threads, against CalculiX on two."""
        ours = self.solve("deck-plastic-coarse", "--backend", "cpu", "--threads", "2", repeats=self.repeats)["wall"]
        theirs = calculix.seconds_of_deck(self.folder / "deck-plastic-coarse.inp", 2)
        print(f"ccx on 2 threads takes {theirs:.1f} s, {theirs / ours:.1f} times as long", flush=True)

    def torch_fem(self) -> None:
        """The stretched slab on one GPU, against torch-fem, which must be installed."""
        run = self.solve("stretch", repeats=self.repeats)
        peer = [sys.executable, str(Path(__file__).with_name("torch_fem.py"))]
        runs = []
        for _ in range(self.repeats):
            start = time.perf_counter()
            solve, force = map(float, subprocess.run(peer, check=True, stdout=subprocess.PIPE).stdout.split())
            runs.append((time.perf_counter() - start, solve, force))
        wall, solve, force = sorted(runs)[len(runs) // 2]
        print(f"its force is {run['steps'][0]['reactions']['xmax'][0]:.8g}, and torch-fem's {force:.8g}")
        print(f"torch-fem's solve takes {solve:.1f} s, {solve / solver_seconds(run):.1f} times as long as our solver")
        print(f"its process takes {wall:.1f} s, {wall / run['wall']:.1f} times as long as ours", flush=True)

    def huge(self) -> None:
        """100 million unknowns."""
        self.solve_each(["cube-161"])

    def hard(self) -> None:
        """Thin, rubbery, layered and graded models, small and at a million unknowns."""
        self.solve_each([*cases.HARD_SMALL, *cases.HARD_LARGE], "--solver", "multigrid")

    def ranks(self) -> None:
        """Iterations and halo traffic against the number of ranks."""
        for name in ("cube-74", "bracket-1.35"):
            for ranks in (1, 2, 4, 8):
                self.solve(name, "--no-share-gpu", ranks=ranks)

    def scaling(self) -> None:
        """The largest rank's memory on 8 ranks against 1, and time and memory from 1 to 10 million unknowns."""
        scaling.report(self.folder, self.solve_once)

    def handover(self) -> None:
        """Element matrices from a Fortran code, on 1 and 16 ranks."""
        for ranks in (1, 16):
            for _ in range(self.repeats):
                subprocess.run(["mpirun", "-n", str(ranks), "tessera-bench-handover"], check=True)

    def cpu(self) -> None:
        """Two CPU ranks, against PETSc's GAMG and CalculiX."""
        self.against_peers("cube-24", "bracket-2", 2, "cpu")

    def threads(self) -> None:
        """One CPU rank with a thread for each core, against a rank for each core."""
        cores = int(os.environ.get("OMP_NUM_THREADS", len(os.sched_getaffinity(0))))
        for name in cases.THREADS:
            threaded = self.solve(name, "--backend", "cpu", "--threads", str(cores), repeats=self.repeats)
            ranked = self.solve(name, "--backend", "cpu", "--threads", "1", ranks=cores, repeats=self.repeats)
            print(f"{cores} threads take {threaded['wall'] / ranked['wall']:.2f} times as long as {cores} ranks")
            self.remove_fields(name)

    def cpu_modes(self) -> None:
        """Ten frequencies of the coarser bracket on two CPU ranks, against CalculiX on two threads."""
        run = self.solve("bracket-2-modal", "--backend", "cpu", ranks=2, repeats=self.repeats)
        result = self.folder / "bracket-2-modal.vtkhdf"
        theirs = calculix.seconds_for(result, 2, modes=10)
        print(f"ccx on 2 threads takes {theirs:.1f} s, {theirs / run['wall']:.1f} times as long")
        pairs = zip(run["steps"][0]["frequencies"], calculix.frequencies(result, 10), strict=True)
        print(f"its frequencies differ by up to {max(abs(a / b - 1) for a, b in pairs):.1e}", flush=True)

    def peers(self) -> None:
        """One GPU, against those two on all cores. It takes minutes."""
        self.against_peers("cube-74", "bracket-1.35", len(os.sched_getaffinity(0)), "cuda")

    def against_peers(self, cube: str, bracket: str, cores: int, backend: str) -> None:
        ranks = cores if backend == "cpu" else 1
        ours = solver_seconds(self.solve(cube, "--backend", backend, ranks=ranks, repeats=self.repeats))
        gamg = ["--backend", "cpu", "--operator", "assembled", "--solver", "petsc", "--", "-pc_type", "gamg"]
        print(f"GAMG, above, takes {solver_seconds(self.solve(cube, *gamg, ranks=cores)) / ours:.1f} times as long")
        ours = self.solve(bracket, "--backend", backend, ranks=ranks, repeats=self.repeats)["wall"]
        theirs = calculix.seconds_for(self.folder / f"{bracket}.vtkhdf", cores)
        print(f"ccx on {cores} threads takes {theirs:.1f} s, {theirs / ours:.1f} times as long", flush=True)

    def profile(self) -> None:
        """The share of the peak memory bandwidth that each kernel of an iteration reaches, by Nsight Compute."""
        time_metric, share_metric = "gpu__time_duration.sum", "dram__throughput.avg.pct_of_peak_sustained_elapsed"
        names = "patch_kernel|Relax|MultiplyRows|MultiplyDense|SumOverRow|ShareResidual|Combine|DotTerm"
        log = self.folder / "profile.csv"
        command = ["ncu", "--csv", "--print-units", "base", "--clock-control", "none", "--kernel-name-base"]
        command += ["demangled", "--kernel-name", f"regex:{names}", "--launch-skip", "200", "--launch-count", "90"]
        command += ["--metrics", f"{time_metric},{share_metric}", "--log-file", str(log), *self.command("cube-74")]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        launches: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
        for row in csv.DictReader(line for line in log.read_text().splitlines() if line.startswith('"')):
            name = re.sub(r"void |tessera::|cuda::|<?unnamed>::|for_each_kernel|\([^()]*\)$", "", row["Kernel Name"])
            launches[row["ID"], name][row["Metric Name"]] = float(row["Metric Value"].replace(",", ""))
        kernels: dict[str, list[tuple[float, float]]] = defaultdict(list)
        for (_, name), metrics in launches.items():
            kernels[name].append((metrics[time_metric] / 1e6, metrics[share_metric]))
        print("The longest launch of each kernel on the large cube:")
        for (ms, share), name in sorted(((max(runs), name) for name, runs in kernels.items()), reverse=True):
            print(f"{ms:7.3f} ms {share:3.0f}% of peak  {name[:100]}")


GROUPS: dict[str, Callable[[Benchmarks], None]] = {
    name: getattr(Benchmarks, name)
    for name in (
        "kernels",
        "operators",
        "refresh",
        "factor",
        "choice",
        "cpu_choice",
        "large",
        "decks",
        "modes",
        "transients",
        "nonlinear",
        "huge",
        "hard",
        "ranks",
        "scaling",
        "handover",
        "cpu",
        "threads",
        "cpu_modes",
        "cpu_plastic",
        "torch_fem",
        "peers",
        "profile",
    )
}


def main() -> None:
    listing = "\n".join(f"  {name:11} {group.__doc__}" for name, group in GROUPS.items())
    parser = argparse.ArgumentParser(description=__doc__, epilog=listing, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("groups", nargs="+", choices=GROUPS, metavar="GROUP")
    parser.add_argument("--folder", type=Path, default=Path("build/benchmark"), help="for meshes and results")
    parser.add_argument("--repeats", type=int, default=3, help="of each timed solve")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    print("In brackets: the seconds of read, partition, assemble, setup, solve, recover, write and total.", flush=True)
    for name in arguments.groups:
        GROUPS[name](Benchmarks(arguments.folder, arguments.repeats))


if __name__ == "__main__":
    main()
