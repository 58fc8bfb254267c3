"""Checks that includes point one way: a source may include its own folder and the folders before it in LAYERS."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Lowest first. docs/architecture.md says what each folder holds.
LAYERS = {
    "kernels": "include base device cells materials umat algebra factor elements matrix_free cuda api",
    "mesh": "support parallel core search prepare",
    "solvers": "base matrix petsc direct multigrid linear eigen model body constraints terms results procedures "
    "transient analysis",
    "io": "base hdf5 gmsh mesh_file case input deck/syntax deck/mesh deck/model deck/loads deck/steps "
    "deck/reading reading ccx results",
    "src": "include umat runtime api program bench",
}
FOLDERS = [f"{layer}/{folder}" for layer, folders in LAYERS.items() for folder in folders.split()]
SOURCE_SUFFIXES = {".cpp", ".hpp", ".cu", ".cuh", ".h"}


def folder_of(path: str) -> str:
    parts = path.split("/")
    inner = "/".join(parts[:3])
    return inner if inner in FOLDERS else "/".join(parts[:2])


def faults_of(source: str, text: str) -> Iterator[str]:
    """The ways in which one source, named from the project's root, breaks the order."""
    own = folder_of(source)
    if own not in FOLDERS:
        yield f"{source}: it is in no folder that {Path(__file__).name} lists"
        return
    allowed = FOLDERS[: FOLDERS.index(own) + 1]
    for header in re.findall(r'^\s*#\s*include\s*"([^"]+)"', text, re.MULTILINE):
        is_public = header.startswith("tessera/")
        if not is_public and (folder_of(header) not in allowed or ".." in header):
            yield f"{source}: {own} may not include {header}"


def main(root: Path) -> int:
    sources = (path for layer in LAYERS for path in sorted((root / layer).rglob("*")) if path.suffix in SOURCE_SUFFIXES)
    faults = [
        fault for path in sources for fault in faults_of(path.relative_to(root).as_posix(), path.read_text("utf-8"))
    ]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(Path(__file__).resolve().parent.parent))
