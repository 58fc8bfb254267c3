"""Runs a suite of models with each solver, to see how near `auto` comes to the faster of multigrid and the factor."""

import argparse
import json
import re
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from cases import box, cantilever
from grids import BRICK, TETRAHEDRA, Points, write_bricks
from numpy.typing import NDArray

# Each takes about how many unknowns it should have and where it may write a mesh, and returns a case's [mesh].
Shape = Callable[[float, Path], str]


def cube(unknowns: float, _: Path) -> str:
    return box([max(round((unknowns / 24) ** (1 / 3)), 3)] * 3)


def bricks(unknowns: float, _: Path) -> str:
    return box([round((unknowns / 3) ** (1 / 3))] * 3, cell_type="hex8").replace("order = 2", "")


def plate(unknowns: float, _: Path) -> str:
    """One layer of hex20, each five times as wide as it is thick."""
    side = round((unknowns / 21) ** 0.5)
    return box([side, side, 1], [1, 1, 0.2 / side], "hex20")


def sheet(unknowns: float, _: Path) -> str:
    side = round((unknowns / 8) ** 0.5)
    return f'box = {{ size = [1, 1], cells = [{side}, {side}], type = "tri3" }}\norder = 2'


def fins(unknowns: float, mesh: Path) -> str:
    """Twelve fins of one hex20 across, on a base at x = 0."""
    side = max(round((unknowns / 290) ** 0.5), 2)
    across = np.cumsum([0] + [0.01, 0.07] * 11 + [0.01])

    def group_of(x: Points) -> NDArray[np.int_]:
        return np.where((x[:, 0] < 0.1) | (x[:, 2] % 0.08 < 0.01), 1, 0)

    write_bricks(
        mesh, [np.append(0, np.linspace(0.1, 1, side + 1)), np.linspace(0, 1, side + 1), across], BRICK, group_of
    )
    return f'file = "{mesh.name}"\norder = 2'


def tank(unknowns: float, mesh: Path) -> str:
    """A closed box of tet10 with a bulkhead. Its walls are one cell thick, which is an eighth of a cell's width."""
    half = max(round((unknowns / 250) ** 0.5 / 2), 1)
    wall = 1 / (16 * half)
    plain = np.concatenate([[0], np.linspace(wall, 1 - wall, 2 * half + 1), [1]])
    divided = np.concatenate([[0], np.linspace(wall, 0.5, half + 1), np.linspace(0.5 + wall, 1 - wall, half + 1), [1]])

    def group_of(x: Points) -> NDArray[np.int_]:
        return np.where(
            (np.abs(x - 0.5) > 0.5 - wall).any(axis=1) | (np.abs(x[:, 1] - 0.5 - wall / 2) < wall / 2), 1, 0
        )

    write_bricks(mesh, [plain, divided, plain], TETRAHEDRA, group_of)
    return f'file = "{mesh.name}"\norder = 2'


@dataclass
class Family:
    shape: Shape
    analyses: tuple[str, ...]
    poisson: float = 0.3


ANALYSES = {
    "static": "",
    "modes": 'type = "modal"\nmodes = 10\nprestress = false',
    "dynamic": 'type = "transient"\nend_time = 4\ntime_step = 0.1',
    "cooling": 'type = "transient"\nend_time = 0.4\ntime_step = 0.01',
    "stretch": "large_deformation = true\ntime_step = 0.25",
}
FAMILIES = {
    "cube": Family(cube, ("static", "modes", "dynamic", "cooling")),
    "bricks": Family(bricks, ("static", "stretch")),
    "rubber": Family(cube, ("static", "modes"), poisson=0.499),
    "plate": Family(plate, ("static", "modes", "dynamic")),
    "fins": Family(fins, ("static", "modes", "cooling")),
    "tank": Family(tank, ("static", "modes", "dynamic")),
    "sheet": Family(sheet, ("static", "modes", "dynamic", "stretch")),
}
SIZES = {"1k": 1e3, "10k": 1e4, "30k": 3e4, "100k": 1e5, "1M": 1e6}


def case_text(family: Family, analysis: str, unknowns: float, mesh: Path) -> str:
    if analysis == "cooling":
        text = f'[mesh]\n{family.shape(3 * unknowns, mesh)}\n[analysis]\nphysics = "heat"\n{ANALYSES[analysis]}\n'
        text += "[[material]]\nconductivity = 1\ndensity = 1\nspecific_heat = 1\n[initial]\ntemperature = 0\n"
        return text + '[[boundary]]\nwhere = "x <= 0"\ntemperature = 0\n[[load]]\nheat_source = 1\n'
    plane = '\nplane = "strain"' if family.shape is sheet else ""
    text = cantilever(family.shape(unknowns, mesh), poisson=family.poisson, analysis=ANALYSES[analysis] + plane)
    text = text.replace("poisson", "density = 1\npoisson")
    if analysis == "stretch":
        text = text.replace("[0, 0, -1]", '["0.3 * t", 0, 0]')
    return re.sub(r"\[([^][,]+), [^][,]+, ([^][,]+)\]", r"[\1, \2]", text) if plane else text


def write_cases(folder: Path, pattern: str) -> Iterator[Path]:
    for size, unknowns in SIZES.items():
        for name, family in FAMILIES.items():
            for analysis in family.analyses:
                case = folder / f"{name}-{analysis}-{size}.toml"
                if re.search(pattern, case.stem):
                    case.write_text(case_text(family, analysis, unknowns, case.with_suffix(".msh")))
                    yield case


def run(case: Path, backend: str, solver: str, limit: float) -> dict[str, Any] | None:
    """The summary, with the solver's seconds; or nothing if it fails, or takes longer than the limit."""
    command = ["tessera", "solve", str(case), "-o", str(case.parent), "--backend", backend, "--solver", solver]
    try:
        subprocess.run(command, check=True, capture_output=True, timeout=limit)
    except (subprocess.TimeoutExpired, subprocess.CalledProcessError):
        return None
    case.with_suffix(".vtkhdf").unlink()
    summary = json.loads(case.with_suffix(".json").read_text())
    return {**summary, "solver": sum(summary["seconds"][phase] for phase in ("assemble", "setup", "solve"))}


def compare(folder: Path, backend: str, repeats: int, pattern: str = "") -> None:
    """A solver is stopped once it has taken twice as long as `auto`, since it cannot be the faster."""
    ratios = []
    print(f"{'seconds of the solver':24} {'unknowns':>9} {'auto':>7} {'multigrid':>9} {'direct':>7}  ratio", flush=True)
    for case in write_cases(folder, pattern):
        best: dict[str, dict[str, Any]] = {}
        for solver in ("auto", "multigrid", "direct"):
            limit = 2 * best["auto"]["seconds"]["total"] + 1 if "auto" in best else 3600
            for _ in range(repeats):
                summary = run(case, backend, solver, limit)
                if summary is None:
                    break
                best[solver] = min(best.get(solver, summary), summary, key=lambda found: found["solver"])
        auto = best["auto"]
        ratios.append(auto["solver"] / min(found["solver"] for found in best.values()))
        times = [f"{best[solver]['solver']:.3f}" if solver in best else "more" for solver in ("multigrid", "direct")]
        step = auto["steps"][0]
        print(
            f"{case.stem:24} {auto['dofs']:9,} {auto['solver']:7.3f} {times[0]:>9} {times[1]:>7} {ratios[-1]:6.2f}",
            f"{step['solver']}{', changed over' if step['fallback'] else ''}",
            flush=True,
        )
        case.with_suffix(".all.json").write_text(json.dumps(best))
    print(f"{sum(ratio > 1.5 for ratio in ratios)} of {len(ratios)} are over 1.5; the worst is {max(ratios):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backend", choices=("cpu", "cuda"))
    parser.add_argument("pattern", nargs="?", default="", help="for the names of the cases to run, as in 'plate.*-10k'")
    parser.add_argument("--folder", type=Path, default=Path("build/benchmark"))
    parser.add_argument("--repeats", type=int, default=3, help="of each solve; the fastest counts")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    compare(arguments.folder, arguments.backend, arguments.repeats, arguments.pattern)


if __name__ == "__main__":
    main()
