#include "kernels/matrix_free/cell_product.hpp"

#include <cmath>

#include "kernels/algebra/smoothing.hpp"
#include "kernels/device/cpu_vectors.hpp"
#include "kernels/device/for_each.hpp"
#include "kernels/device/thread_pool.hpp"
#include "kernels/elements/enhanced_product.hpp"
#include "kernels/elements/volume_stiffness.hpp"
#include "kernels/matrix_free/cell_math.hpp"

namespace tessera {
namespace {

/// An item is a cell at a point, in the order of the factors.
template <class Law, class Real>
struct ComputeFactors {
  CellsView cells;
  BasisView geometry;
  int group;
  Real* factors;

  TESSERA_HOST_DEVICE void operator()(Count item) const {
    const Count run = item / group, lane = item - run * group, cell = run / geometry.points * group + lane;
    Factors<Law, double> values{};
    if (cell < cells.count) {
      const Index* nodes = cells.nodes_of(cell);
      const Point* points = cells.points;
      const auto at = point_geometry<Law::dim>(cells.formulation, geometry, static_cast<int>(run % geometry.points),
                                               [=](int a) { return points[nodes[a]]; });
      const double root = std::sqrt(at.weight);
      for (int i = 0; i < Law::dim * Law::dim; ++i) values[i] = root * at.to_physical[i / Law::dim][i % Law::dim];
      if constexpr (Law::has_hoop) values.back() = root * at.inverse_radius;
    }
    for (int i = 0; i < factor_count<Law>; ++i) {
      factors[(run * factor_count<Law> + i) * group + lane] = static_cast<Real>(values[i]);
    }
  }
};

template <class Law, class Real>
Buffer<Real> factors_of(Device device, const CellsView& cells, const CellGroups& groups) {
  const Basis centre(CellType::tet4, Quadrature{{{0.25, 0.25, 0.25}}, {1.0 / 6 / 20}}, device);
  const BasisView& geometry = groups.is_straight_tet10 ? centre.view() : cells.geometry;
  const Count items = (cells.count + groups.size - 1) / groups.size * groups.size * geometry.points;
  Buffer<Real> factors(device, items * factor_count<Law>);
  for_each(device, items, ComputeFactors<Law, Real>{cells, geometry, groups.size, factors.data()});
  return factors;
}

template <class Law, class Real>
std::vector<Real> table_of(const CellGroups& groups) {
  const Basis tables(groups.type, groups.degree);
  const BasisView& basis = tables.view();
  const Count stride = table_stride(node_limit_for(basis.nodes), row_size<Law>);
  std::vector<Real> table(basis.points * stride);
  for (int q = 0; q < basis.points; ++q) {
    for (int a = 0; a < basis.nodes; ++a) {
      for (int d = 0; d < row_size<Law>; ++d) {
        table[q * stride + Count{a} * row_size<Law> + d] = d < Law::dim ? basis.gradient(q, a)[d] : basis.value(q, a);
      }
    }
  }
  return table;
}

}  // namespace

CellGroups::CellGroups(Device device, const CellsView& cells, CellType cell_type, Degree quadrature_degree,
                       bool straight)
    : type(cell_type),
      degree(quadrature_degree),
      is_straight_tet10(straight && type == CellType::tet10 && cells.tensors == nullptr) {
  if (cells.enhancement == Enhancement::none) index_nodes(device, cells.nodes, cells.count, cells.formulation.width());
}

CellGroups::CellGroups(Device device, const Index* nodes, Count count, CellType cell_type, Degree quadrature_degree,
                       TangentForm form)
    : type(cell_type),
      degree(quadrature_degree),
      is_four_point_tet10(type == CellType::tet10 && degree.across == 2 && form.volume_modes <= 1) {
  index_nodes(device, nodes, count, reference_cell(type).dim);
}

void CellGroups::index_nodes(Device device, const Index* nodes, Count count, int width) {
  const int each = reference_cell(type).node_count;
  if (!device.is_cuda()) {
    if (available_threads() > 1) first_cells = first_cells_of_nodes(nodes, count, each);
    return;
  }
  // These tetrahedra have a thread. Any other cell has one for each component, all in one warp.
  size = is_straight_tet10 || is_four_point_tet10 ? patch_threads : patch_threads / 32 * (32 / width);
  patches = {device, nodes, count, each, size};
}

template <class Real>
CellProduct<Real>::CellProduct(Device device, const CellsView& cells, const CellGroups& groups,
                               std::span<const MaterialConstants> constants, double scale)
    : device_(device), cells_(cells), scale_(scale) {
  if (cells.enhancement != Enhancement::none) {
    view_.group = 1;
    return;
  }
  moduli_ = {device, std::ssize(constants)};
  with_law(cells.formulation, [&]<class Law>(Law) {
    factors_ = factors_of<Law, Real>(device, cells, groups);
    table_ = {device, table_of<Law, Real>(groups)};
  });
  view_ = {.formulation = cells.formulation,
           .count = cells.count,
           .nodes_each = cells.geometry.nodes,
           .points = groups.is_straight_tet10 ? 1 : cells.geometry.points,
           .group = groups.size,
           .is_straight_tet10 = groups.is_straight_tet10,
           .nodes = cells.nodes,
           .materials = cells.materials,
           .moduli = moduli_.data(),
           .tensors = nullptr,
           .tensor_step = cells.tensor_step,
           .factors = factors_.data(),
           .table = table_.data(),
           .table_again = table_.data(),
           .patches = groups.patches.view(),
           .first_cells = groups.first_cells.data()};
  refresh(constants, scale);
}

template <class Real>
CellProduct<Real>::CellProduct(Device device, const TangentCells& cells, const CellGroups& groups, double scale)
    : device_(device),
      table_(device,
             cells.tangents.dim == 3 ? table_of<Elasticity<3>, Real>(groups) : table_of<Elasticity<2>, Real>(groups)) {
  view_.count = cells.count;
  view_.nodes_each = cells.basis.nodes;
  view_.points = cells.basis.points;
  view_.group = groups.size;
  view_.nodes = cells.nodes;
  view_.table = view_.table_again = table_.data();
  view_.patches = groups.patches.view();
  view_.first_cells = groups.first_cells.data();
  view_.tangents = cells.tangents;
  view_.is_four_point_tet10 = groups.is_four_point_tet10;
  refresh({}, scale);
}

template <class Real>
void CellProduct<Real>::refresh(std::span<const MaterialConstants> constants, double scale) {
  scale_ = scale;
  if (view_.tangents.values != nullptr) {
    view_.root_scale = static_cast<Real>(std::sqrt(scale));
    return;
  }
  if (cells_.enhancement != Enhancement::none) return;
  if (volume_vectors_.size() == 0 || cells_.tensors != nullptr) volume_vectors_ = volume_vectors(device_, cells_);
  std::vector<Moduli<Real>> moduli;
  for (const MaterialConstants& material : constants) {
    moduli.push_back({static_cast<Real>(scale * material.conductivity), static_cast<Real>(scale * material.lambda),
                      static_cast<Real>(scale * material.mu)});
  }
  moduli_.upload(moduli);
  if (cells_.tensors == nullptr) return;
  if constexpr (std::is_same_v<Real, double>) {
    view_.tensors = cells_.tensors;
    if (scale == 1) return;
  }
  const Count size = cells_.tensor_count * packed_size_of(cells_.formulation);
  if (tensors_.size() != size) tensors_ = {device_, size};
  CycleKernels<Real>::narrow(device_, size, scale, cells_.tensors, tensors_.data());
  view_.tensors = tensors_.data();
}

template <class Real>
void CellProduct<Real>::add(Count first, Count last, const Real* x, Real* y) const {
  if (first >= last) return;
  if (cells_.enhancement != Enhancement::none) return add_enhanced_products(device_, cells_, first, last, scale_, x, y);
  add_volume_products(device_, cells_, volume_vectors_.data(), first * view_.group,
                      std::min(last * view_.group, cells_.count), scale_, x, y);
  if (view_.tangents.values != nullptr) {
    TESSERA_RETURN_IF_CUDA(device_, add_tangent_products(device_, view_, first, last, x, y));
  }
  TESSERA_RETURN_IF_CUDA(device_, add_cell_products(device_, view_, first, last, x, y));
  add_on_cpu(view_, first, last, x, y, widest_vector_bytes());
}

template class CellProduct<float>;
template class CellProduct<double>;

}  // namespace tessera
