// What the CPU's matrix-free products share.
#pragma once

#include <algorithm>

#include "kernels/device/cpu_launch.hpp"
#include "kernels/device/cpu_vectors.hpp"
#include "kernels/matrix_free/cell_math.hpp"
#include "kernels/matrix_free/cell_product.hpp"

namespace tessera {

/// The values and forces at the nodes of as many cells as a vector has lanes.
template <int Width, class Real, int Bytes>
class NodeLanes {
 public:
  static constexpr int lanes = Bytes / sizeof(Real);
  using T = typename VectorOf<Real, Bytes>::Type;
  using Values = std::array<T, Width>;

  /// `run_start` is the first of the consecutive cells that this thread takes.
  NodeLanes(const CellProductView<Real>& view, Count run_start) : cells(view), run_start_(run_start) {}

  void gather(Count first, const Real* x) {
    for (int lane = 0; lane < lanes; ++lane) {
      const Index* nodes = cells.nodes + std::min(first + lane, cells.count - 1) * cells.nodes_each;
      for (int a = 0; a < cells.nodes_each; ++a) {
        for (int c = 0; c < Width; ++c) values[a][c][lane] = x[Count{nodes[a]} * Width + c];
      }
    }
  }

  void scatter(Count first, Real* y) const { is_shared_ ? add_forces<true>(first, y) : add_forces<false>(first, y); }

  /// Leaves differences from node 0 at the other nodes, which lose nothing to a large translation, and no forces.
  void begin_differences() {
    for (int a = 0; a < cells.nodes_each; ++a) forces[a] = {};
    for (int a = 1; a < cells.nodes_each; ++a) {
      for (int c = 0; c < Width; ++c) values[a][c] -= values[0][c];
    }
  }
  /// The transpose of that.
  void end_differences() {
    for (int a = 1; a < cells.nodes_each; ++a) {
      for (int c = 0; c < Width; ++c) forces[0][c] -= forces[a][c];
    }
  }

  /// The reference derivatives at the point that has this part of the table. It follows begin_differences().
  template <class Law>
  [[nodiscard]] std::array<Row<Law, T>, Width> derivatives(const Real* table) const {
    std::array<Row<Law, T>, Width> rows{};
    if constexpr (Law::has_hoop) rows[0][Law::dim] = values[0][0];
    for (int a = 1; a < cells.nodes_each; ++a) {
      for (int c = 0; c < Width; ++c) {
        for (int d = 0; d < row_size<Law>; ++d) rows[c][d] += table[a * row_size<Law> + d] * values[a][c];
      }
    }
    return rows;
  }
  /// The transpose of derivatives().
  template <class Law>
  void add_fluxes(const Real* table, const std::array<Row<Law, T>, Width> rows) {
    if constexpr (Law::has_hoop) forces[0][0] += rows[0][Law::dim];
    for (int a = 1; a < cells.nodes_each; ++a) {
      for (int c = 0; c < Width; ++c) {
        for (int d = 0; d < row_size<Law>; ++d) forces[a][c] += table[a * row_size<Law> + d] * rows[c][d];
      }
    }
  }

  // GCC caps a vector's own alignment at that of the build's default target.
  alignas(Bytes) std::array<Values, max_cell_nodes> values{};
  alignas(Bytes) std::array<Values, max_cell_nodes> forces{};
  const CellProductView<Real> cells;

 private:
  /// Of the threads that share a node, only the one with its first cell adds directly. The others' sums follow in
  /// order, so the node gets the same bits as from one thread.
  template <bool IsShared>
  void add_forces(Count first, Real* y) const {
    for (int lane = 0; lane < std::min<Count>(lanes, cells.count - first); ++lane) {
      const Index* nodes = cells.nodes + (first + lane) * cells.nodes_each;
      for (int a = 0; a < cells.nodes_each; ++a) {
        Real* target = y + Count{nodes[a]} * Width;
        if (IsShared && (cells.first_cells == nullptr || cells.first_cells[nodes[a]] < run_start_)) {
          std::array<Real, Width> force{};
          for (int c = 0; c < Width; ++c) force[c] = forces[a][c][lane];
          cpu::defer_sum(target, force.data(), Width);
        } else {
          for (int c = 0; c < Width; ++c) target[c] += forces[a][c][lane];
        }
      }
    }
  }

  const Count run_start_;
  const bool is_shared_ = cpu::is_sharing;
};

/// One thread's consecutive cells.
template <class Real>
struct CellRun {
  const CellProductView<Real>* cells;
  Count first, last;
  const Real* x;
  Real* y;

  template <class Batch>
  void add() const {
    Batch batch(*cells, first);
    for (Count cell = first; cell < last; cell += Batch::lanes) batch.add(cell, x, y);
  }
};

#ifdef __x86_64__
template <class Batch, class Real>
[[gnu::target("avx512f"), gnu::flatten]] void run_avx512(const CellRun<Real>& run) {
  run.template add<Batch>();
}

template <class Batch, class Real>
[[gnu::target("avx2,fma"), gnu::flatten]] void run_avx2(const CellRun<Real>& run) {
  run.template add<Batch>();
}
#endif

template <class Batch, class Real>
[[gnu::flatten]] void run_anywhere(const CellRun<Real>& run) {
  run.template add<Batch>();
}

/// Shares the groups [first, last) among the threads. A Batch multiplies as many cells as a vector has lanes.
template <template <class, class, int> class Batch, class Law, class Real>
void add_batches(const CellProductView<Real>& cells, Count first, Count last, const Real* x, Real* y,
                 [[maybe_unused]] int vector_bytes) {
  cpu::for_each_run(last - first, [&](Count from, Count to) {
    const CellRun<Real> run{&cells, (first + from) * cpu_group, std::min((first + to) * cpu_group, cells.count), x, y};
#ifdef __x86_64__
    if (vector_bytes == 64) return run_avx512<Batch<Law, Real, 64>>(run);
    if (vector_bytes == 32) return run_avx2<Batch<Law, Real, 32>>(run);
#endif
    run_anywhere<Batch<Law, Real, 16>>(run);
  });
}

}  // namespace tessera
