"""Writes bent, graded and layered grids as binary MSH 4.1 files, so that large benchmark meshes need no mesher."""

import struct
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]

# Bit d of a corner's number is its offset along axis d.
BRICK = [[0, 1, 3, 2, 4, 5, 7, 6]]
TETRAHEDRA = [[0, 1, 3, 7], [0, 3, 2, 7], [0, 2, 6, 7], [0, 6, 4, 7], [0, 4, 5, 7], [0, 5, 1, 7]]
GMSH_TYPES = {4: 4, 8: 5}


def write_grid(
    path: Path,
    side: int,
    pieces: list[list[int]],
    move: Callable[[Points], Points] = lambda x: x,
    is_second: Callable[[Points], NDArray[np.bool_]] = lambda x: np.zeros(len(x), dtype=bool),
) -> None:
    """A unit cube's bricks, cut into pieces. Those whose centres pass `is_second` are group 2, and the rest group 1."""
    n = side + 1
    index = np.arange(n**3)
    grid = np.stack([index % n, index // n % n, index // n**2], axis=1)
    lowest = index[(grid < side).all(axis=1)]
    second = is_second((grid[lowest] + 0.5) / side)
    offsets = np.array([[(c & 1) + n * (c >> 1 & 1) + n * n * (c >> 2) for c in piece] for piece in pieces])
    groups = [bricks for bricks in (lowest[~second], lowest[second]) if len(bricks) > 0]
    cells = len(lowest) * len(pieces)

    with path.open("wb") as file:
        file.write(b"$MeshFormat\n4.1 1 8\n" + struct.pack("=i", 1) + b"\n$EndMeshFormat\n$Entities\n")
        file.write(struct.pack("=4Q", 0, 0, 0, len(groups)))
        for tag in range(1, len(groups) + 1):
            file.write(struct.pack("=i6dQiQ", tag, 0, 0, 0, 1, 1, 1, 1, tag, 0))
        file.write(b"\n$EndEntities\n$Nodes\n" + struct.pack("=4Q3iQ", 1, n**3, 1, n**3, 3, 1, 0, n**3))
        file.write((index + 1).astype(np.uint64).tobytes() + move(grid / side).tobytes())
        file.write(b"\n$EndNodes\n$Elements\n" + struct.pack("=4Q", len(groups), cells, 1, cells))
        written = 0
        for tag, bricks in enumerate(groups, start=1):
            nodes = (bricks[:, None, None] + offsets + 1).reshape(-1, offsets.shape[1])
            file.write(struct.pack("=3iQ", 3, tag, GMSH_TYPES[offsets.shape[1]], len(nodes)))
            file.write(np.column_stack([written + 1 + np.arange(len(nodes)), nodes]).astype(np.uint64).tobytes())
            written += len(nodes)
        file.write(b"\n$EndElements\n")


def jittered(side: int) -> Callable[[Points], Points]:
    """Moves each node at random by up to 15% of a cell along each axis, keeping the cube's faces."""
    return lambda x: x + np.random.default_rng(1).uniform(-0.15, 0.15, x.shape) / side * ((x > 0) & (x < 1))


def graded(side: int, ratio: float) -> Callable[[Points], Points]:
    """Shrinks the cells towards the origin, until the far ones are `ratio` times as wide."""
    power = np.log(ratio) / np.log(side)
    return lambda x: x * x.max(axis=1, keepdims=True) ** power


def stretched(side: int, ratio: float) -> Callable[[Points], Points]:
    """Grades each axis apart, so that cells away from the diagonal are stretched by up to `ratio`."""
    growth = ratio ** (side / (side - 1))
    return lambda x: (growth**x - 1) / (growth - 1)
