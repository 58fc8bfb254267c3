// A stiffness matrix as a sum of element matrices, A = Σ Rᵀ K R, on a device. Operators and multigrid start here.
// In a transient each K has a multiple of the element's mass added.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "kernels/algebra/aggregation.hpp"
#include "kernels/algebra/block_matrix.hpp"
#include "kernels/algebra/scatter.hpp"
#include "kernels/elements/cell_mass.hpp"
#include "kernels/elements/elements.hpp"
#include "kernels/elements/point_tangents.hpp"
#include "kernels/matrix_free/cell_product.hpp"
#include "mesh/core/geometry.hpp"
#include "mesh/core/mesh.hpp"
#include "solvers/matrix/link_table.hpp"

namespace tessera {

/// The mass, or the heat capacity, of a block's elements.
struct BlockMass {
  /// `point_weights` is [element][point of the rule]: the mass that each point stands for.
  BlockMass(Device device, CellType type, Quadrature quadrature_rule, Buffer<double> point_weights);

  Quadrature rule;
  Basis basis;
  Buffer<double> weights;  ///< owns the array that `view.weights` points to; empty if another block does
  CellMass view;
};

/// Elements of one type, whose matrices are formed on demand from linear cells or from stored tangents, or are given.
struct ElementBlock {
  CellType type;
  Buffer<Index> nodes;  ///< [element][node]

  std::optional<CellsView> cells;
  std::optional<CellGroups> groups;  ///< for the matrix-free product
  Count border_cells = 0;            ///< those with a ghost node, which come first
  // These own the arrays that `cells` points to. One is empty if it is not needed, or if another block owns it.
  std::optional<Basis> basis, geometry;
  Buffer<Index> materials;
  Buffer<double> tensors, prepared;
  /// [cell]: its material, where each point has a tensor of its own, and so `materials` points into `tensors`.
  Buffer<Index> varying_materials;
  bool is_linked = false;  ///< its elements may have dependent entries, and so are not linear on the linear level

  std::optional<TangentCells> tangent_cells;  ///< of a nonlinear solid, in place of `cells`
  std::optional<PointTangents> tangents;      ///< owns what `tangent_cells` points to, unless another block does

  Buffer<double> given;     ///< the column-major matrices of a block with neither kind of cells
  bool is_of_body = false;  ///< its elements are the body's cells, and not sides, springs or point masses
  std::optional<BlockMass> mass;

  [[nodiscard]] int nodes_each() const { return reference_cell(type).node_count; }
  [[nodiscard]] Count count() const { return nodes.size() / nodes_each(); }
  /// [cell], on the device: the body's number for its material.
  [[nodiscard]] const Index* cell_materials() const {
    return (varying_materials.size() > 0 ? varying_materials : materials).data();
  }

  /// Elements [first, first + elements), whose matrices are at `values`.
  template <class Real>
  [[nodiscard]] ElementMatrices<Real> view(int width, Count first, Count elements, const Real* values) const {
    return {elements, nodes_each(), width, index_array(nodes.data() + first * nodes_each()), values};
  }

  /// Gives a block with its nodes stored tangents, at the points of this rule.
  void make_tangents(Device device, Degree degree, TangentForm form);
  /// Hands over all the matrices without their masses, a run at a time.
  void form_stiffness(Device device, const MatrixConsumer& consume) const;
};

/// The nodes of elements whose matrices are already summed.
struct ElementOutline {
  CellType type;
  Buffer<Index> nodes;
};

/// Built from element blocks, or from a matrix that the caller assembled; never both. The values in its arrays and its
/// mass factor may be rewritten in place, if LinearSolver::refresh() follows.
struct ElementSystem {
  Device device;
  Layout layout;
  int width = 1;               ///< unknowns at a node
  int dim = 0;                 ///< of the points; 0 if there are none
  BoundingBox box;             ///< of the whole model
  Buffer<Point> points;        ///< of the local nodes
  Buffer<std::uint8_t> fixed;  ///< `width` for each local node; the dependent entries too
  std::vector<ElementBlock> blocks;
  std::vector<const ElementBlock*> borrowed_blocks;  ///< another system's, which count as its own
  Buffer<MaterialConstants> constants;
  /// The blocks' masses, summed, for products. It is this rank's part, and has one entry for each pair of nodes.
  /// After a change of their weights, reassemble_mass() brings it up to date.
  std::shared_ptr<BlockMatrix<double>> mass;
  double mass_factor = 0;

  std::shared_ptr<const BlockMatrix<double>> matrix;  ///< this rank's part, over its local nodes
  /// The elements that `matrix` was summed from, which give multigrid its corner nodes. A loose node, or one in no
  /// element of a known type, is a point1.
  std::shared_ptr<const std::vector<ElementOutline>> outlines = std::make_shared<std::vector<ElementOutline>>();
  bool is_symmetric = true;
  bool has_tangents = false;  ///< of a nonlinear solid, on any rank
  double worst_quality = 1;   ///< of the cells

  LinkTable links;
  LinkTable released;  ///< those that a preconditioner must add to this system; see wide_links.hpp
  bool has_links = false, has_released = false;  ///< on any rank
  bool links_turn = false;                       ///< their weights may be rewritten too, as rigid bodies turn
  AngleNodes angle_nodes;
  /// For messages: an owned entry's node and direction. It may be empty.
  std::function<std::string(Count entry)> name_of_entry;

  /// This rank's own unknowns, and those with the ghosts'.
  [[nodiscard]] Count owned_size() const { return layout.owned() * width; }
  [[nodiscard]] Count local_size() const { return layout.local() * width; }
  [[nodiscard]] Global total_size() const { return layout.total() * width; }
  /// Linear cells alone are known not to be.
  [[nodiscard]] bool may_be_indefinite() const { return matrix || has_tangents; }
  /// Collective.
  [[nodiscard]] bool is_quadratic() const;
  /// The borrowed ones, then its own.
  [[nodiscard]] std::vector<const ElementBlock*> all_blocks() const;

  /// Hands over a block's matrices, each with `mass_factor` times its mass, a run at a time.
  void form(const ElementBlock& block, const MatrixConsumer& consume) const;
  /// Condenses the inner modes of enhanced cells again, with their materials as they are now.
  void prepare_cells();
};

}  // namespace tessera
