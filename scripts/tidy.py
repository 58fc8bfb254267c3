"""Runs clang-tidy on C++ sources: tidy.py BUILD_FOLDER SOURCE...

Most of clang-tidy's time goes into headers, so a folder's sources are checked as one text. If that finds anything, they
are checked again one by one, which gives the verdict and messages with the right lines.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY = ["clang-tidy-22", "--quiet"]
EXTRA_FLAGS = [
    *("-std=c++20", "-fno-caret-diagnostics", "-Wno-psabi"),
    # GCC 12's own stable_sort uses a deprecated call; the compiler still reports any in our code.
    "-Wno-deprecated-declarations",
    # At its default of 225,000 states a function, the analyser takes longer than all the other checks together.
    *("-Xclang", "-analyzer-config", "-Xclang", "max-nodes=30000"),
    # It would spend most of those states inside the standard library, where it reports nothing.
    *("-Xclang", "-analyzer-config", "-Xclang", "c++-stdlib-inlining=false"),
]
WITHOUT_CUDA = ["-UTESSERA_HAVE_CUDA", "-DTESSERA_HAVE_CUDA=0"]
# The build gives many kernels to nvcc, so their folders are checked as a build without CUDA sees them.
FOLDER_FLAGS = {
    Path("kernels/algebra"): WITHOUT_CUDA,
    Path("kernels/elements"): WITHOUT_CUDA,
    Path("kernels/factor"): WITHOUT_CUDA,
    Path("kernels/matrix_free"): WITHOUT_CUDA,
    Path("src/bench"): ["-fopenmp"],
}
# A directive between two sources makes the check for duplicate includes start afresh.
SEPARATOR = "\n#undef TESSERA_END_OF_SOURCE\n"


def flags_of(build: Path) -> list[str]:
    """The include paths, definitions and warnings that any C++ source of the build has."""
    flags: dict[str, None] = {}
    for entry in json.loads((build / "compile_commands.json").read_text("utf-8")):
        command = entry["command"].replace(" -isystem ", " -isystem")
        if entry["file"].endswith((".cpp", ".cxx")) and " -x cu " not in command:
            flags |= {word: None for word in shlex.split(command) if word.startswith(("-I", "-isystem", "-D", "-W"))}
    return [*flags, *EXTRA_FLAGS]


def run_tidy(source: Path, flags: list[str], *options: str) -> subprocess.CompletedProcess[str]:
    command = [*TIDY, *options, str(source), "--", *flags, *FOLDER_FLAGS.get(source.parent, [])]
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)


def is_clean_as_one(sources: list[Path], flags: list[str]) -> bool:
    """The joined text appears to be in the sources' folder, so that the same .clang-tidy applies."""
    apparent = sources[0].with_name("joined_sources.cpp")
    with tempfile.TemporaryDirectory() as folder:
        joined, overlay = Path(folder, "joined.cpp"), Path(folder, "overlay.json")
        joined.write_text(SEPARATOR.join(source.read_text("utf-8") for source in sources), "utf-8")
        mapping = {"type": "file", "name": str(apparent.resolve()), "external-contents": str(joined)}
        overlay.write_text(json.dumps({"version": 0, "use-external-names": False, "roots": [mapping]}), "utf-8")
        return run_tidy(apparent, flags, f"--vfsoverlay={overlay}").returncode == 0


def is_clean(sources: list[Path], flags: list[str]) -> bool:
    if len(sources) > 1 and is_clean_as_one(sources, flags):
        return True
    failures = [run for run in (run_tidy(source, flags) for source in sources) if run.returncode != 0]
    for run in failures:
        print(run.stdout, end="", flush=True)
    return not failures


def main(build: Path, sources: list[Path]) -> int:
    flags = flags_of(build)
    folders = defaultdict(list)
    for source in sources:
        folders[source.parent].append(source)
    largest_first = sorted(folders.values(), key=lambda group: -sum(source.stat().st_size for source in group))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(lambda group: is_clean(group, flags), largest_first))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), [Path(name) for name in sys.argv[2:]]))
