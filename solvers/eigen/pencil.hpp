// The problem K x = λ W x, and what both of its solvers do with blocks of vectors.
#pragma once

#include <functional>
#include <limits>
#include <optional>

#include "kernels/base/dense.hpp"
#include "kernels/device/buffer.hpp"
#include "mesh/parallel/communicator.hpp"

namespace tessera {

/// Collective maps between device vectors of a rank's own entries. Each leaves zeros at the fixed ones.
struct Pencil {
  using Map = std::function<void(const double* x, double* y)>;

  Communicator comm;
  Device device;
  Count size;
  Map stiffness, weight;
  std::function<void(int seed, double* x)> randomise;
  bool is_mass;           ///< W is semi-definite, so K may be shifted, and λ may be 0 or below
  bool is_free;           ///< K is singular
  int rigid_motions = 0;  ///< that make it so

  // A block is some vectors that follow each other in memory. All of these are collective.

  [[nodiscard]] double dot(const double* x, const double* y) const;
  /// Row i, column j: the product of a's vector i with b's vector j.
  [[nodiscard]] DenseMatrix products(const double* a, int rows, const double* b, int columns) const;
  /// to = keep × to + factor × the combinations of from's vectors that the rows of `amounts` give.
  void combine(const double* from, const DenseMatrix& amounts, double keep, double* to, double factor = 1) const;
  /// Rows B with B G Bᵀ = I that span all that is independent. Nothing if G is indefinite.
  [[nodiscard]] std::optional<DenseMatrix> orthonormal_rows(DenseMatrix gram) const;
};

struct Eigenpairs {
  std::vector<double> values;  ///< ascending
  std::vector<double>
      residuals;           ///< √(rᵀK⁻¹r / xᵀK x), with the solver's stand-in for K⁻¹, from products formed afresh
  Buffer<double> vectors;  ///< one after another, with xᵀW x = 1
  int skipped = 0;         ///< lower eigenvalues, which were only counted
  /// If there are fewer than were wanted, the pencil has no others up to this eigenvalue.
  double complete_up_to = std::numeric_limits<double>::infinity();
};

/// So many pairs, or if the pencil has fewer, all of them, which must be at least `least`.
struct PairCount {
  int wanted, least;
};

/// The error for a pencil that has only `found` of the `wanted` pairs.
Error too_few_pairs(const Pencil& pencil, int found, int wanted);

DenseMatrix rows_of(const DenseMatrix& matrix, int first, int count);

}  // namespace tessera
