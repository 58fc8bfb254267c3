// Matrices with one entry for each pair of nodes, on vectors with `width` entries for each node.
#pragma once

#include "kernels/algebra/block_matrix.hpp"

namespace tessera {

/// y += (matrix ⊗ mix) x, in float or double.
template <class Real>
void add_component_product(const BlockMatrix<Real>& matrix, const Matrix<3, 3>& mix, int width, const Real* x, Real* y);

/// Adds the diagonal of factor (matrix ⊗ I) to each node's block.
void add_component_diagonal(const BlockMatrix<double>& matrix, double factor, int width, double* blocks);

/// Adds each entry, times `mix`, to the block in the same place of a matrix whose pattern has them all.
void add_component_blocks(const BlockMatrix<double>& matrix, const Matrix<3, 3>& mix, BlockMatrix<double>& blocks);

}  // namespace tessera
