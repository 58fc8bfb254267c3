"""libtessera_kernels from C and Fortran programs."""

import subprocess
from pathlib import Path

from running import ENVIRONMENT, TESSERA, ProgramTest, has_gpu


def run(name, *arguments, **environment):
    program = Path(TESSERA).with_name(name)
    return subprocess.run(
        [program, *arguments], env=ENVIRONMENT | environment, capture_output=True, text=True, check=False
    )


class Library(ProgramTest):
    def test_c_gets_the_gpu_or_the_reason_for_the_cpu(self):
        self.assertIn("19 43 22 50 on " + ("GPU " if has_gpu() else "the CPU, since"), run("tessera-c-caller").stdout)
        self.assertIn("19 43 22 50 on the CPU, since", run("tessera-c-caller", CUDA_VISIBLE_DEVICES="").stdout)

    def test_it_loads_no_mpi_petsc_hdf5_or_vendor_library(self):
        loaded = run("tessera-c-caller", LD_DEBUG="files").stderr
        self.assertIn("libtessera_kernels", loaded)
        for name in "libmpi", "libpetsc", "libhdf5", "libcublas", "libcusparse":
            self.assertNotIn(name, loaded)

    def test_only_the_c_interface_is_exported(self):
        for program in "tessera-api-tests", "tessera-c-caller":
            loaded = subprocess.run(
                ["ldd", Path(TESSERA).with_name(program)], capture_output=True, text=True, check=True
            )
            (library,) = [line.split()[2] for line in loaded.stdout.splitlines() if "libtessera" in line.split()[0]]
            listing = subprocess.run(
                ["nm", "-D", "--defined-only", library], capture_output=True, text=True, check=True
            )
            symbols = [line.split()[-1] for line in listing.stdout.splitlines()]
            self.assertIn("tessera_gemm_f64", symbols)
            self.assertEqual([symbol for symbol in symbols if not symbol.startswith("tessera_")], [])

    def test_a_small_renamed_product_stays_on_the_cpu(self):
        self.assertEqual(run("tessera-fortran-caller").stdout, "0 wrong, 0 on the GPU\n")

    def test_a_product_over_the_size_moves_to_the_gpu_whatever_the_local_rank(self):
        done = run("tessera-fortran-caller", TESSERA_GEMM_GPU_SIZE="40", SLURM_LOCALID="5")
        self.assertEqual((done.stdout, done.stderr), (f"0 wrong, {2 if has_gpu() else 0} on the GPU\n", ""))

    def test_an_illegal_argument_ends_the_program_as_in_blas(self):
        done = run("tessera-fortran-caller", "short-ldc")
        self.assertEqual((done.returncode, done.stderr), (2, "tessera_dgemm: ldc is less than m\n"))
