// The eigenpairs nearest above a shift σ, by the block Lanczos method on (K - σ W)⁻¹ W. Its eigenvalues are
// θ = 1 / (λ - σ). Everything is collective.
#pragma once

#include <limits>

#include "kernels/factor/sparse_factor.hpp"
#include "solvers/eigen/pencil.hpp"

namespace tessera {

/// A factor of K - σ W, which may hold the rounding of assembled matrices.
class ShiftedFactor {
 public:
  ShiftedFactor() = default;
  ShiftedFactor(const ShiftedFactor&) = delete;
  ShiftedFactor& operator=(const ShiftedFactor&) = delete;
  virtual ~ShiftedFactor() = default;

  /// It does nothing new if it has this shift already.
  virtual Pivots shift_to(double shift) = 0;
  /// In place, for a block of vectors.
  virtual void solve(double* block, int count) = 0;
};

/// Keeps the pairs that it has found, and searches only among what is orthogonal to them. The inner product is that of
/// W if that is a mass, and else that of K.
class BlockLanczos {
 public:
  struct Pair {
    double value, residual;
  };
  enum class End : std::uint8_t {
    found,      ///< the lowest that were asked for
    cut_short,  ///< some dwarfed the others, so another search at this shift will do better
    slow,       ///< the basis is full
    exhausted,  ///< nothing is left to find
    inexact,    ///< the factor is too far from the pencil
  };
  struct Outcome {
    End end;
    /// The next eigenvalue is likely to be no lower than this, unless the search has missed one.
    double next = std::numeric_limits<double>::infinity();
  };

  /// The pencil and the factor must outlive it.
  BlockLanczos(const Pencil& pencil, ShiftedFactor& factor, double tolerance);

  /// Looks for `count` more pairs above the shift and under `ceiling`.
  Outcome search(double shift, int count, double ceiling);

  /// In the order in which they were found.
  [[nodiscard]] const std::vector<Pair>& pairs() const { return pairs_; }
  /// Its inner product with itself is 1.
  [[nodiscard]] const double* vector(int pair) const { return basis_.data() + pair * pencil_->size; }
  /// The passes of a block through the operator.
  [[nodiscard]] int steps() const { return steps_; }
  /// The greatest size of θ in the last search.
  [[nodiscard]] double largest_theta() const { return largest_theta_; }

 private:
  struct RitzPairs;

  [[nodiscard]] double* column(Buffer<double>& block, Count number) const {
    return block.data() + number * pencil_->size;
  }
  void reserve(int columns);
  void multiply_metric(int first, int count);
  /// forces = (K - σ W) x
  void multiply_shifted(const double* x, double shift, double* forces);
  /// From the block at `first` to the one after it. Returns false if the factor is too inexact.
  bool apply_operator(int first, int count);
  /// Takes the first `columns` of the basis out of a block, and returns the amounts, a row for each of its vectors.
  DenseMatrix project_out(double* block, int count, int columns);
  /// Follows that. Returns how many of the block's vectors are independent.
  int normalise(int first, int count, const DenseMatrix& gram);
  /// Returns nothing if the search should go on. An invariant or a full basis cannot grow.
  std::optional<Outcome> conclude(const RitzPairs& ritz, int count, double ceiling, bool is_invariant, bool is_full);
  /// Keeps those of the first `count` that stand a fresh check, and returns how many do.
  int keep(const RitzPairs& ritz, int count);

  const Pencil* pencil_;
  ShiftedFactor* factor_;
  double tolerance_;
  double shift_ = 0, largest_theta_ = 0;
  std::optional<int> refinements_;  // of each solve at this shift, once they are known
  int steps_ = 0, seeds_ = 0, capacity_ = 0;
  std::vector<Pair> pairs_;
  Buffer<double> basis_, weighted_;  // the pairs' vectors and then the Lanczos vectors; the metric times those
  Buffer<double> block_, spare_;
};

}  // namespace tessera
