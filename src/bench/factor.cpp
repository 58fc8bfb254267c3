// The direct solver's three phases on a solid's matrix and on a plate's, and MUMPS beside it on the CPU.
#include <fmt/format.h>

#include <cmath>
#include <memory>
#include <utility>

#include "kernels/algebra/smoothing.hpp"
#include "kernels/algebra/vector_kernels.hpp"
#include "kernels/factor/sparse_factor.hpp"
#include "solvers/direct/ordering.hpp"
#include "solvers/matrix/assembly.hpp"
#include "solvers/petsc/direct.hpp"
#include "solvers/petsc/host_matrix.hpp"
#include "src/bench/bench.hpp"

namespace tessera {
namespace {

/// Springs at every node hold it. No time depends on the values.
BlockMatrix<double> grounded(HostBlocks matrix, Device device) {
  const Count width = matrix.width;
  for (Count row = 0; row < matrix.rows(); ++row) {
    const Count k =
        GraphView{matrix.rows(), matrix.offsets.data(), matrix.columns.data()}.find(row, static_cast<Index>(row));
    for (Count i = 0; i < width; ++i) matrix.values[(k * width + i) * width + i] *= 1 + 1e-6;
  }
  return upload(device, matrix, matrix.rows());
}

/// The pattern of a square of four-node shells, with six unknowns at a node that are all coupled.
HostBlocks plate_matrix(Index cells) {
  constexpr int width = 6;
  const Index side = cells + 1;
  HostBlocks matrix{.height = width, .width = width};
  for (Index node = 0; node < side * side; ++node) {
    const Index x = node % side, y = node / side;
    const Index left = std::max(x - 1, 0), right = std::min(x + 1, cells);
    const Index bottom = std::max(y - 1, 0), top = std::min(y + 1, cells);
    for (Index row = bottom; row <= top; ++row) {
      for (Index other = row * side + left; other <= row * side + right; ++other) {
        const double weight = other == node ? (right - left + 1) * (top - bottom + 1) - 1 : -1;
        matrix.columns.push_back(other);
        for (int k = 0; k < width * width; ++k) matrix.values.push_back(weight * (k / width == k % width ? 1 : 0.3));
      }
    }
    matrix.end_row();
  }
  return matrix;
}

void bench_matrix(Bench& bench, const std::string& title, const BlockMatrix<double>& matrix, bool with_mumps) {
  constexpr int sides = sides_at_once;
  const Device device = bench.device();
  const Count size = matrix.graph->rows() * matrix.width;
  const std::string name = fmt::format("{}, {} DOF", title, size);
  std::unique_ptr<SparseFactor> factor;
  const auto analyse = [&] {
    factor.reset();
    factor = std::make_unique<SparseFactor>(device, plan_factor(host_copy(*matrix.graph), matrix.width));
  };
  const auto eliminate = [&] { factor->factor(matrix, PivotRule::definite); };
  bench.race(name + ", ordering and symbolic work", 1e-6 * static_cast<double>(size), "MDOF/s",
             {{"all", analyse}, {"the host's part", [&] { plan_factor(host_copy(*matrix.graph), matrix.width); }}});
  const FactorSize taken = factor->plan().size;
  fmt::print("  L has {:.3g} entries, takes {:.3g} operations and {:.3g} GB, in {} fronts and {} batches\n",
             taken.entries, taken.operations, 1e-9 * taken.bytes, factor->plan().fronts.size() - 1,
             factor->plan().batches.size());
  bench.race(name + ", factor", 1e-12 * taken.operations, "TFLOP/s", {{"Tessera", eliminate}});

  const std::vector<double> exact = random_array<double>(sides * size, 1);
  Buffer<double> x(device, exact), b(device, x.size());
  for (int s = 0; s < sides; ++s) CycleKernels<double>::multiply(matrix, x.data() + s * size, b.data() + s * size);
  const auto checked = [&](const char* label, int count, const std::function<void()>& run) {
    return Contender{label, run, [&, count, run] {
                       x.zero();
                       run();
                       const std::vector<double> found = x.download();
                       Errors errors;
                       for (Count i = 0; i < count * size; ++i) errors.add(found[i], exact[i], 1);
                       return errors;
                     }};
  };
  bench.race(name + ", solve", 16e-9 * taken.entries, "GB/s",
             {checked("one side", 1, [&] { factor->solve(b.data(), x.data()); }),
              checked("eight sides", sides, [&] { factor->solve(b.data(), x.data(), sides); })});
  if (!with_mumps) return;

  const OwnedMat for_mumps = to_petsc(download(matrix), Layout(bench.comm(), matrix.graph->rows(), {}));
  check(MatSetOption(for_mumps, MAT_SPD, PETSC_TRUE));
  bench.race(name + ", all three", 1e-6 * static_cast<double>(size), "MDOF/s",
             {checked("Tessera", 1,
                      [&] {
                        analyse();
                        eliminate();
                        factor->solve(b.data(), x.data());
                      }),
              checked("MUMPS", 1, [&] { DirectInverse(device, for_mumps).apply(b.data(), x.data()); })});
}

}  // namespace

void bench_factor(Bench& bench, Count unknowns, bool with_mumps) {
  if (bench.comm().size() > 1) throw Error(Status::bad_input, "this benchmark runs on one rank");
  if (with_mumps && !have_mumps) throw Error(Status::bad_input, "--mumps needs a PETSc that has MUMPS");
  const PetscSession petsc({});
  const Device device = bench.device();
  const auto count = static_cast<double>(unknowns);
  const Count cube_side = std::max<Count>(std::llround((std::cbrt(count / 3) - 1) / 2), 1);
  const auto plate_side = static_cast<Index>(std::sqrt(count / 6));
  const BlockMatrix<double> cube =
      grounded(download(assemble(elastic_system(device, make_cube(bench.comm(), cube_side, CellType::tet10)))), device);
  bench_matrix(bench, fmt::format("tet10 cube of {}", cube_side), cube, with_mumps);
  bench_matrix(bench, fmt::format("plate of {0} x {0}", plate_side), grounded(plate_matrix(plate_side), device),
               with_mumps);
}

}  // namespace tessera
