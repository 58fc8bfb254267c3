#include "kernels/algebra/component_product.hpp"

#include <algorithm>

#include "kernels/device/for_each.hpp"
#include "kernels/device/team.hpp"

namespace tessera {
namespace {

template <class Real, int Width>
void add_product(const BlockMatrix<Real>& matrix, const Matrix<3, 3>& mix, const Real* x, Real* y) {
  const GraphView graph = matrix.graph->view();
  const Real* values = matrix.values.data();
  const Team team(matrix.device(), matrix.graph->entries() / std::max<Count>(graph.rows, 1), 8);
  Block<Real, Width, Width> factors{};
  for (int k = 0; k < Width * Width; ++k)
    factors.at[k / Width][k % Width] = static_cast<Real>(mix[k / Width][k % Width]);
  for_each(matrix.device(), team.indices_for(graph.rows), [=] TESSERA_HOST_DEVICE(Count index) {
    const Count row = team.item(index), end = graph.offsets[row + 1];
    std::array<Real, Width> sums{};
    for (Count k = graph.offsets[row] + team.member(index); k < end; k += team.size()) {
      const Real* at_node = x + Count{graph.columns[k]} * Width;
      for (int c = 0; c < Width; ++c) sums[c] += values[k] * at_node[c];
    }
    for (Real& sum : sums) sum = team.sum(sum);
    if (team.member(index) != 0) return;
    for (int i = 0; i < Width; ++i) {
      Real sum = 0;
      for (int j = 0; j < Width; ++j) sum += factors.at[i][j] * sums[j];
      y[row * Width + i] += sum;
    }
  });
}

}  // namespace

template <class Real>
void add_component_product(const BlockMatrix<Real>& matrix, const Matrix<3, 3>& mix, int width, const Real* x,
                           Real* y) {
  constexpr std::array of_width{add_product<Real, 1>, add_product<Real, 2>, add_product<Real, 3>};
  of_width.at(width - 1)(matrix, mix, x, y);
}
template void add_component_product(const BlockMatrix<float>&, const Matrix<3, 3>&, int, const float*, float*);
template void add_component_product(const BlockMatrix<double>&, const Matrix<3, 3>&, int, const double*, double*);

void add_component_diagonal(const BlockMatrix<double>& matrix, double factor, int width, double* blocks) {
  const GraphView graph = matrix.graph->view();
  const double* values = matrix.values.data();
  for_each(matrix.device(), graph.rows, [=] TESSERA_HOST_DEVICE(Count row) {
    const Count entry = graph.find(row, static_cast<Index>(row));
    for (int c = 0; entry >= 0 && c < width; ++c) blocks[(row * width + c) * width + c] += factor * values[entry];
  });
}

void add_component_blocks(const BlockMatrix<double>& matrix, const Matrix<3, 3>& mix, BlockMatrix<double>& blocks) {
  const GraphView from = matrix.graph->view(), to = blocks.graph->view();
  const double* values = matrix.values.data();
  double* sums = blocks.values.data();
  const int width = blocks.width;
  for_each(matrix.device(), from.rows, [=] TESSERA_HOST_DEVICE(Count row) {
    for (Count k = from.offsets[row]; k < from.offsets[row + 1]; ++k) {
      double* block = sums + to.find(row, from.columns[k]) * width * width;
      for (int i = 0; i < width * width; ++i) block[i] += values[k] * mix[i / width][i % width];
    }
  });
}

}  // namespace tessera
