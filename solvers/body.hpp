#pragma once

#include <vector>

#include "kernels/element_math.hpp"
#include "mesh/prepare.hpp"
#include "solvers/model.hpp"

namespace tessera {

/// Cells of one block that share a quadrature rule, in ascending order. All ranks have the same list of sets.
struct CellSet {
  Index block;
  int degree;
  std::vector<Index> cells;
  bool is_affine = false;  ///< simplices with straight edges
};

/// A mesh with a material and a quadrature rule on each cell. The mesh and the model must outlive it.
struct Body {
  /// Collective. Throws for impossible constants, a cell with no material, or a material with no cell.
  Body(const PreparedMesh& prepared, const Model& whole_model);

  const Mesh& mesh;
  const Topology& topology;
  const Model& model;
  const Formulation formulation;
  const std::vector<Count> group_sizes;
  const double worst_quality;                ///< see check_shapes()
  std::vector<Index> label_materials;        ///< [label], into the model's materials; -1 if no cell has the label
  std::vector<MaterialConstants> constants;  ///< [material]
  std::vector<Count> material_cells;         ///< [material], over all ranks
  std::vector<CellSet> sets;

  [[nodiscard]] Index material_of(const CellBlock& block, Count cell) const {
    return label_materials[block.labels[cell]];
  }
  /// For each label, whether it is in the group; all are if there is no group.
  [[nodiscard]] std::vector<bool> labels_of(const std::optional<GroupName>& group, const std::string& origin) const;
  /// An abscissa under which a node of an axisymmetric model is on the axis.
  double axis_tolerance = 0;
};

}  // namespace tessera
