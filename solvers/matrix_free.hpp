#pragma once

#include "mesh/halo.hpp"
#include "solvers/element_system.hpp"

namespace tessera {

/// A multiple of the whole stiffness, with no constraints, in float or double. Cells are multiplied from their
/// geometry. Everything is collective, and the system must outlive it.
template <class Real>
class MatrixFree {
 public:
  explicit MatrixFree(const ElementSystem& system, double scale = 1);

  /// y = K x. Both have room for the ghosts, but only their owned entries count.
  void multiply(Real* x, Real* y) { multiply(x, y, true); }
  /// The same for the cells or the assembled matrix alone, and then for the given matrices alone, with the ghosts that
  /// the first left in x.
  void multiply_cells(Real* x, Real* y) { multiply(x, y, false); }
  void multiply_given(const Real* x, Real* y);

 private:
  struct Cells {
    CellProduct<Real> product;
    Count border, middle, end;  // groups: those with ghosts, then two halves of the rest
  };
  struct Given {
    Buffer<Real> values;
    ElementMatrices<Real> elements;
  };

  void multiply(Real* x, Real* y, bool with_given);

  Device device_;
  Halo<Real> halo_;
  std::vector<Cells> cells_;
  std::vector<Given> given_;
  std::shared_ptr<const BlockMatrix<Real>> matrix_;
  Real matrix_factor_ = 1;
};

}  // namespace tessera
