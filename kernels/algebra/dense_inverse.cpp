// With A = L Lᵀ and W = L⁻¹, the inverse is Wᵀ W. W is found by halves, so that nearly all the work is gemm's.
#include "kernels/algebra/dense_inverse.hpp"

#include <cmath>

#include "kernels/algebra/gemm.hpp"
#include "kernels/device/for_each.hpp"
#include "kernels/device/team.hpp"

namespace tessera {
namespace {

constexpr int leaf_size = 12;

/// The same part of the diagonal of two column-major matrices, A and W. One item factors and inverts a leaf.
struct Diagonal {
  double *a, *w;
  const double* first_diagonal;  // of A, before any elimination
  Count leading, size;

  [[nodiscard]] Diagonal part(Count first, Count count) const {
    return {a + first * (leading + 1), w + first * (leading + 1), first_diagonal + first, leading, count};
  }

  TESSERA_HOST_DEVICE void operator()(Count /*item*/) const {
    Matrix<leaf_size, leaf_size> l{};  // with reciprocals on the diagonal
    for (int j = 0; j < size; ++j) {
      for (int i = j; i < size; ++i) l[i][j] = a[j * leading + i];
    }
    for (int j = 0; j < size; ++j) {
      for (int i = j; i < size; ++i) {
        double entry = l[i][j];
        for (int k = 0; k < j; ++k) entry -= l[i][k] * l[j][k];
        l[i][j] = i > j ? entry * l[j][j] : (entry > 1e-13 * first_diagonal[j] && entry > 0 ? 1 / std::sqrt(entry) : 0);
      }
    }
    for (int j = 0; j < size; ++j) {
      Vector<leaf_size> column{};
      for (int i = j; i < size; ++i) {
        double entry = i == j ? 1 : 0;
        for (int k = j; k < i; ++k) entry -= l[i][k] * column[k];
        w[j * leading + i] = column[i] = entry * l[i][i];
      }
    }
  }
};

// NOLINTNEXTLINE(misc-no-recursion): the size halves
void invert_factor(Device device, const Diagonal& block) {
  if (block.size <= leaf_size) return for_each(device, 1, block);
  const Count n1 = (block.size / leaf_size + 1) / 2 * leaf_size, n2 = block.size - n1, leading = block.leading;
  const Diagonal upper = block.part(0, n1), lower = block.part(n1, n2);
  const auto plain = [&](const double* values) { return GemmOperand<double>{values, leading, 0, false}; };
  const auto turned = [&](const double* values) { return GemmOperand<double>{values, leading, 0, true}; };
  double *a21 = block.a + n1, *w21 = block.w + n1;

  invert_factor(device, upper);
  gemm<double>(device, {1, n2, n1, n1, plain(a21), turned(upper.w), w21, leading});  // L21, for now
  gemm<double>(device, {1, n2, n2, n1, plain(w21), turned(w21), lower.a, leading, 0, -1, 1});
  invert_factor(device, lower);
  gemm<double>(device, {1, n2, n1, n1, plain(w21), plain(upper.w), a21, leading});
  gemm<double>(device, {1, n2, n1, n2, plain(lower.w), plain(a21), w21, leading, 0, -1, 0});
}

void expand(const BlockMatrix<double>& matrix, double* dense, double* diagonal, Count size) {
  const GraphView graph = matrix.graph->view();
  const int width = matrix.width;
  const double* values = matrix.values.data();
  for_each(matrix.device(), size, [=] TESSERA_HOST_DEVICE(Count i) {
    for (Count k = graph.offsets[i / width]; k < graph.offsets[i / width + 1]; ++k) {
      for (int c = 0; c < width; ++c) {
        dense[(Count{graph.columns[k]} * width + c) * size + i] = values[(k * width + i % width) * width + c];
      }
    }
    diagonal[i] = dense[i * size + i];
  });
}

struct MultiplyDense {
  const double *rows, *x;
  double* y;
  Count size;
  Team team;
  TESSERA_HOST_DEVICE void operator()(Count index) const {
    const double* row = rows + team.item(index) * size;
    const Count step = team.size();
    Vector<8> sums{};  // keeps several loads in flight
    Count j = team.member(index);
    for (; j + 7 * step < size; j += 8 * step) {
      for (int u = 0; u < 8; ++u) sums[u] += row[j + u * step] * x[j + u * step];
    }
    double sum = 0;
    for (; j < size; j += step) sum += row[j] * x[j];
    for (const double part : sums) sum += part;
    sum = team.sum(sum);
    if (team.member(index) == 0) y[team.item(index)] = sum;
  }
};

}  // namespace

DenseInverse::DenseInverse(const BlockMatrix<double>& matrix, Count first_row, Count rows)
    : size_(matrix.graph->rows() * matrix.width), rows_(rows), values_(matrix.device(), rows * size_) {
  if (rows == 0) return;
  const Device device = matrix.device();
  Buffer<double> a = zeros<double>(device, size_ * size_), w = zeros<double>(device, a.size()), diagonal(device, size_);
  expand(matrix, a.data(), diagonal.data(), size_);
  invert_factor(device, {a.data(), w.data(), diagonal.data(), size_, size_});
  gemm<double>(device, {1,
                        size_,
                        rows,
                        size_,
                        {w.data(), size_, 0, true},
                        {w.data() + first_row * size_, size_},
                        values_.data(),
                        size_});
}

void DenseInverse::apply(const double* x, double* y) const {
  const Team team(values_.device(), size_, 1);
  for_each(values_.device(), team.indices_for(rows_), MultiplyDense{values_.data(), x, y, size_, team});
}

}  // namespace tessera
