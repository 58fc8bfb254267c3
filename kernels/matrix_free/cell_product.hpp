// y += K x for a block of cells, with nothing stored but their geometry, or the tangents at their points.
#pragma once

#include <algorithm>

#include "kernels/elements/element_math.hpp"
#include "kernels/elements/point_tangents.hpp"
#include "kernels/matrix_free/patches.hpp"

namespace tessera {

/// Cells are taken a group at a time: a patch on the GPU, and a few vectors' worth on the CPU.
template <class Real>
struct CellProductView {
  Formulation formulation;
  Count count = 0;
  int nodes_each = 0, points = 0, group = 0;
  bool is_straight_tet10 = false;
  const Index* nodes = nullptr;      ///< [cell][node]
  const Index* materials = nullptr;  ///< [cell], into `moduli`, or into `tensors` if there are any
  const Moduli<Real>* moduli = nullptr;
  const Real* tensors = nullptr;  ///< see CellsView
  int tensor_step = 0;
  const Real* factors = nullptr;  ///< [group][point][factor][cell], with zeros past the last cell
  const Real* table = nullptr;    ///< [point][table_stride()]: a Row for each node, then zeros
  /// The same. Read through one pointer, the table would be held in registers from one pass to the next, and spill.
  const Real* table_again = nullptr;
  PatchesView patches;
  const Index* first_cells = nullptr;  ///< see CellGroups

  // Stored tangents take the place of the materials and the factors.
  TangentsView tangents{};
  bool is_four_point_tet10 = false;
  Real root_scale = 1;
};

/// The GPU has a kernel for cells of up to each of these many nodes.
inline constexpr std::array node_limits{8, 10, 20, 27};
constexpr int node_limit_for(int nodes) { return *std::ranges::lower_bound(node_limits, nodes); }

/// Keeps each point's part of the table aligned for wide loads.
TESSERA_HOST_DEVICE constexpr int table_stride(int node_limit, int row) { return (node_limit * row + 3) / 4 * 4; }

inline constexpr int patch_threads = 128, cpu_group = 16;

/// The cells' quadrature, and how the device takes them. Products in either precision share it.
struct CellGroups {
  CellGroups(Device device, const CellsView& cells, CellType cell_type, Degree quadrature_degree, bool straight);
  /// For cells with stored tangents of this form. `nodes` is [cell][node], on the device.
  CellGroups(Device device, const Index* nodes, Count count, CellType cell_type, Degree quadrature_degree,
             TangentForm form);

  CellType type;
  Degree degree;
  bool is_straight_tet10 = false;
  bool is_four_point_tet10 = false;  ///< with stored tangents, and at most one volume mode
  int size = cpu_group;
  Patches patches;  ///< on the GPU
  /// The first cell that has each node, if the CPU has several threads. The thread with that cell may add to the node
  /// directly, and any other defers its sums.
  Buffer<Index> first_cells;

 private:
  void index_nodes(Device device, const Index* nodes, Count count, int width);
};

/// For float and double. What the cells and the groups hold must outlive it.
template <class Real>
class CellProduct {
 public:
  /// K is that of these constants or the cells' tensors, times `scale`.
  CellProduct(Device device, const CellsView& cells, const CellGroups& groups,
              std::span<const MaterialConstants> constants, double scale);
  /// K is that of the stored tangents as they are at each product, times `scale`.
  CellProduct(Device device, const TangentCells& cells, const CellGroups& groups, double scale);

  /// Takes new constants, a new scale and what the cells' tensors now hold. The geometry is kept.
  void refresh(std::span<const MaterialConstants> constants, double scale);

  [[nodiscard]] const CellProductView<Real>& view() const { return view_; }
  /// How many groups the first `cells` cells take.
  [[nodiscard]] Count groups_for(Count cells) const { return (cells + view_.group - 1) / view_.group; }
  /// y += K x over the groups [first, last).
  void add(Count first, Count last, const Real* x, Real* y) const;

 private:
  Device device_;
  Buffer<Moduli<Real>> moduli_;
  Buffer<Real> tensors_;  // empty if the cells' own serve as they are
  Buffer<Real> factors_, table_;
  CellsView cells_;
  double scale_ = 1;
  Buffer<double> volume_vectors_;  // of a mixed pressure
  CellProductView<Real> view_;
};

/// For each node up to the highest that the cells have, the first cell that has it. The cells are on the host.
Buffer<Index> first_cells_of_nodes(const Index* nodes, Count count, int each);

/// The CPU's kernel, with a lane of a vector for each cell.
template <class Real>
void add_on_cpu(const CellProductView<Real>& cells, Count first, Count last, const Real* x, Real* y, int vector_bytes);
/// The part of that for stored tangents.
template <class Real>
void add_tangents_on_cpu(const CellProductView<Real>& cells, Count first, Count last, const Real* x, Real* y,
                         int vector_bytes);

}  // namespace tessera
