#pragma once

#include "kernels/algebra/block_matrix.hpp"

namespace tessera {

/// Some rows of the inverse of a small symmetric positive semi-definite matrix. It leaves out any unknown that depends
/// on those before it, to within rounding.
class DenseInverse {
 public:
  DenseInverse(const BlockMatrix<double>& matrix, Count first_row, Count rows);

  /// y = those rows times x, which has all the unknowns.
  void apply(const double* x, double* y) const;

 private:
  Count size_, rows_;
  Buffer<double> values_;
};

}  // namespace tessera
