// The CPU's matrix-free product for linear cells.
#include <algorithm>
#include <atomic>
#include <cstring>
#include <span>
#include <vector>

#include "kernels/device/threads.hpp"
#include "kernels/matrix_free/cpu_lanes.hpp"

namespace tessera {
namespace {

/// As many cells as a vector has lanes.
template <class Law, class Real, int Bytes>
class LinearBatch {
 public:
  using Nodes = NodeLanes<Law::width, Real, Bytes>;
  static constexpr int lanes = Nodes::lanes;

  LinearBatch(const CellProductView<Real>& cells, Count run_start) : nodes_(cells, run_start) {}

  void add(Count first, const Real* x, Real* y) {
    const CellProductView<Real>& cells = nodes_.cells;
    factors_ = cells.factors + first / cpu_group * cells.points * factor_count<Law> * cpu_group + first % cpu_group;
    gather_materials(first);
    nodes_.gather(first, x);
    if constexpr (Law::dim == 3) {
      cells.is_straight_tet10 ? multiply_straight() : multiply_by_points();
    } else {
      multiply_by_points();
    }
    nodes_.scatter(first, y);
  }

 private:
  using T = typename Nodes::T;

  void gather_materials(Count first) {
    const CellProductView<Real>& cells = nodes_.cells;
    for (int lane = 0; lane < lanes; ++lane) {
      materials_[lane] = cells.materials[std::min(first + lane, cells.count - 1)];
      if (cells.tensors == nullptr) {
        const Moduli<Real>& moduli = cells.moduli[materials_[lane]];
        moduli_.conductivity[lane] = moduli.conductivity;
        moduli_.lambda[lane] = moduli.lambda;
        moduli_.mu[lane] = moduli.mu;
      }
    }
  }

  void gather_tensors(Count q) {
    for (int lane = 0; lane < lanes; ++lane) {
      const Real* entries = nodes_.cells.tensors + (materials_[lane] + q) * packed_size<Law>;
      for (int i = 0; i < packed_size<Law>; ++i) tensor_[i][lane] = entries[i];
    }
  }

  [[nodiscard]] Factors<Law, T> factors_at(Count q) const {
    Factors<Law, T> factors{};
    for (int i = 0; i < factor_count<Law>; ++i) {
      std::memcpy(&factors[i], factors_ + (q * factor_count<Law> + i) * cpu_group, Bytes);
    }
    return factors;
  }

  void multiply_straight() {
    StraightTetrahedron<Law, T> cell(factors_at(0));
    cell.find_stresses(moduli_, [&](int a) { return nodes_.values[a]; });
    cell.find_forces([&](int a, const typename Nodes::Values& force) { nodes_.forces[a] = force; });
  }

  void multiply_by_points() {
    const CellProductView<Real>& cells = nodes_.cells;
    const Count stride = table_stride(node_limit_for(cells.nodes_each), row_size<Law>);
    nodes_.begin_differences();
    for (Count q = 0; q < cells.points; ++q) {
      if (cells.tensors != nullptr && (q == 0 || cells.tensor_step > 0)) gather_tensors(q);
      add_point(cells.table + q * stride, factors_at(q));
    }
    nodes_.end_differences();
  }

  void add_point(const Real* table, const Factors<Law, T>& factors) {
    auto rows = nodes_.template derivatives<Law>(table);
    for (auto& row : rows) row = mapped<Law, false, T>(factors, row);
    rows = nodes_.cells.tensors == nullptr ? fluxes_of<Law, T>(moduli_, rows)
                                           : fluxes_of<Law, T>(PackedModuli<T>{tensor_.data()}, rows);
    for (auto& row : rows) row = mapped<Law, true, T>(factors, row);
    nodes_.template add_fluxes<Law>(table, rows);
  }

  Nodes nodes_;
  // GCC caps a vector's own alignment at that of the build's default target.
  alignas(Bytes) Moduli<T> moduli_{};
  alignas(Bytes) std::array<T, packed_size<Law>> tensor_{};
  std::array<Index, lanes> materials_{};
  const Real* factors_ = nullptr;
};

}  // namespace

Buffer<Index> first_cells_of_nodes(const Index* nodes, Count count, int each) {
  const std::vector<Index> highest = results_of_runs(
      count * each, [&](Count first, Count last) { return *std::max_element(nodes + first, nodes + last); });
  Buffer<Index> first_cells(Device(), highest.empty() ? 0 : std::ranges::max(highest) + 1);
  parallel_for(first_cells.size(), [&](Count node) { first_cells.data()[node] = static_cast<Index>(count); });
  parallel_for(count, [&](Count cell) {
    for (const Index node : std::span(nodes + cell * each, each)) {
      const std::atomic_ref<Index> first(first_cells.data()[node]);
      Index known = first;
      while (cell < known && !first.compare_exchange_weak(known, static_cast<Index>(cell))) {
      }
    }
  });
  return first_cells;
}

template <class Real>
void add_on_cpu(const CellProductView<Real>& cells, Count first, Count last, const Real* x, Real* y, int vector_bytes) {
  if (cells.tangents.values != nullptr) return add_tangents_on_cpu(cells, first, last, x, y, vector_bytes);
  with_law(cells.formulation,
           [&]<class Law>(Law) { add_batches<LinearBatch, Law>(cells, first, last, x, y, vector_bytes); });
}

template void add_on_cpu(const CellProductView<float>&, Count, Count, const float*, float*, int);
template void add_on_cpu(const CellProductView<double>&, Count, Count, const double*, double*, int);

}  // namespace tessera
