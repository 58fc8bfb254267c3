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
    axis = np.arange(side + 1) / side
    write_bricks(path, [axis] * 3, pieces, lambda x: np.where(is_second(x), 2, 1), move)


def write_bricks(
    path: Path,
    axes: list[Points],
    pieces: list[list[int]],
    group_of: Callable[[Points], NDArray[np.int_]],
    move: Callable[[Points], Points] = lambda x: x,
) -> None:
    """The bricks between these planes, cut into pieces. `group_of` gives 1 or 2 for a centre, or 0 to leave it out."""
    nx, ny, nz = (len(axis) for axis in axes)
    count = nx * ny * nz
    index = np.arange(count)
    grid = np.stack([index % nx, index // nx % ny, index // (nx * ny)], axis=1)
    points = np.stack([axis[grid[:, d]] for d, axis in enumerate(axes)], axis=1)
    lowest = index[(grid < [nx - 1, ny - 1, nz - 1]).all(axis=1)]
    numbers = group_of((points[lowest] + points[lowest + 1 + nx + nx * ny]) / 2)
    offsets = np.array([[(c & 1) + nx * (c >> 1 & 1) + nx * ny * (c >> 2) for c in piece] for piece in pieces])
    groups = [lowest[numbers == number] for number in (1, 2) if (numbers == number).any()]
    cells = np.count_nonzero(numbers) * len(pieces)

    with path.open("wb") as file:
        file.write(b"$MeshFormat\n4.1 1 8\n" + struct.pack("=i", 1) + b"\n$EndMeshFormat\n$Entities\n")
        file.write(struct.pack("=4Q", 0, 0, 0, len(groups)))
        for tag in range(1, len(groups) + 1):
            file.write(struct.pack("=i6dQiQ", tag, 0, 0, 0, 1, 1, 1, 1, tag, 0))
        file.write(b"\n$EndEntities\n$Nodes\n" + struct.pack("=4Q3iQ", 1, count, 1, count, 3, 1, 0, count))
        file.write((index + 1).astype(np.uint64).tobytes() + move(points).tobytes())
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
