#include "solvers/eigen/pencil.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "kernels/algebra/gemm.hpp"
#include "kernels/algebra/vector_kernels.hpp"
#include "kernels/device/for_each.hpp"
#include "solvers/eigen/spectrum.hpp"

namespace tessera {

double Pencil::dot(const double* x, const double* y) const { return comm.sum(sum_over(device, size, DotTerm{x, y})); }

DenseMatrix Pencil::products(const double* a, int rows, const double* b, int columns) const {
  DenseMatrix result(rows, columns);
  Buffer<double> on_device = {device, Count{rows} * columns, Memory::scratch};
  on_device.zero();
  if (size > 0) {
    gemm<double>(device, {.m = columns,
                          .n = rows,
                          .k = size,
                          .a = {.values = b, .leading = size, .transposed = true},
                          .b = {.values = a, .leading = size},
                          .c = on_device.data(),
                          .c_leading = columns});
  }
  std::vector<double> values = on_device.download();
  comm.reduce(values, MPI_SUM);
  for (int k = 0; k < rows * columns; ++k) result(k / columns, k % columns) = values[k];
  return result;
}

void Pencil::combine(const double* from, const DenseMatrix& amounts, double keep, double* to, double factor) const {
  if (size == 0 || amounts.rows() == 0) return;
  std::vector<double> values(static_cast<std::size_t>(amounts.rows()) * amounts.columns());
  for (int k = 0; k < std::ssize(values); ++k) values[k] = amounts(k / amounts.columns(), k % amounts.columns());
  Buffer<double> on_device(device, std::ssize(values), Memory::scratch);
  on_device.upload(values);
  gemm<double>(device, {.m = size,
                        .n = amounts.rows(),
                        .k = amounts.columns(),
                        .a = {.values = from, .leading = size},
                        .b = {.values = on_device.data(), .leading = amounts.columns()},
                        .c = to,
                        .c_leading = size,
                        .alpha = factor,
                        .beta = keep});
}

std::optional<DenseMatrix> Pencil::orthonormal_rows(DenseMatrix gram) const {
  // Directions that are this nearly dependent, in the squares of their norms, are dropped.
  constexpr double dependence = 1e-11;
  const int n = gram.rows();
  std::vector<double> scales(n);
  for (int i = 0; i < n; ++i) scales[i] = gram(i, i) != 0 ? 1 / std::sqrt(std::abs(gram(i, i))) : 0;
  for (int k = 0; k < n * n; ++k) gram(k / n, k % n) *= scales[k / n] * scales[k % n];
  const Spectrum spectrum = spectrum_of(comm, gram);
  if (n > 0 && spectrum.values.back() < -1e-3) return std::nullopt;
  const double least = n > 0 ? std::max(dependence, -10 * spectrum.values.back()) : 0;
  const auto rank =
      static_cast<int>(std::ranges::count_if(spectrum.values, [&](double value) { return value > least; }));
  DenseMatrix rows = rows_of(spectrum.vectors, 0, rank);
  for (int k = 0; k < rank * n; ++k) rows(k / n, k % n) *= scales[k % n] / std::sqrt(spectrum.values[k / n]);
  return rows;
}

Error too_few_pairs(const Pencil& pencil, int found, int wanted) {
  return {Status::no_solution,
          pencil.is_mass
              ? fmt::format("the model has only {} modes, not {}: its other motions have no mass, or next to none for "
                            "their stiffness. Ask for fewer",
                            found, wanted)
              : fmt::format("{} of the {} buckling factors are positive: the loads compress too little of the "
                            "model. Check their direction, or ask for fewer",
                            found, wanted)};
}

DenseMatrix rows_of(const DenseMatrix& matrix, int first, int count) {
  DenseMatrix part(count, matrix.columns());
  for (int i = 0; i < count; ++i) {
    for (int j = 0; j < matrix.columns(); ++j) part(i, j) = matrix(first + i, j);
  }
  return part;
}

}  // namespace tessera
