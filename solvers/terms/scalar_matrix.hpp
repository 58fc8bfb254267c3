// The mass, and the stiffness that stress adds. Both act alike on each component, so they keep one number for each pair
// of nodes. Everything is collective.
#pragma once

#include "mesh/parallel/halo.hpp"
#include "solvers/matrix/constrained_matrix.hpp"
#include "solvers/terms/conditions.hpp"
#include "solvers/terms/point_stresses.hpp"

namespace tessera {

/// The body and the system must outlive it.
class ScalarMatrix {
 public:
  /// ∫ ρ N N, and the point masses.
  static ScalarMatrix mass(const Body& body, const ElementSystem& system, const CellTemperatures& cell_temperatures);
  /// ∫ ∇N·σ ∇N, and how the step's pressures and spins change as the body moves. `deformation` is the displacement of
  /// the local nodes at which that is taken, or empty.
  static ScalarMatrix stress(const Body& body, const ElementSystem& system, const Step& step,
                             const CellTemperatures& cell_temperatures, const PointStresses& stresses,
                             const std::vector<double>& deformation = {});

  void add_product(LocalProduct product) { products_.push_back(std::move(product)); }
  void add_sides(const SideMatrices& sides);

  /// y = A x with no constraints. Both have room for the ghosts, but only their owned entries count.
  void multiply(double* x, double* y);

  /// Whether a part of it is known only by its products, which add_to() leaves out.
  [[nodiscard]] bool has_products() const { return !products_.empty(); }
  /// Its elements that are not the system's.
  [[nodiscard]] std::vector<Connectivity> sides() const;
  /// Not collective. Adds this rank's part to a matrix whose pattern has the system's elements and those.
  void add_to(BlockMatrix<double>& part) const;

 private:
  struct Part {
    BlockMatrix<double> matrix;
    Matrix<3, 3> mix;  // of the components
  };
  /// Adds one cell's matrix, whose entries begin as zeros.
  using CellFormer = std::function<void(Index cell, double* matrix)>;
  using PointWeight = std::function<double(Count place, double mass, double volume)>;

  ScalarMatrix(const Body& body, const ElementSystem& system);
  /// start(set) makes one thread's former.
  void add_term(const Matrix<3, 3>& mix, const std::function<CellFormer(const CellSet&)>& start);
  void add_mass_term(const Matrix<3, 3>& mix, const CellTemperatures& cell_temperatures, const PointWeight& weight);
  void add_stress_term(const PointStresses& of_points, bool of_hoop);
  void add_spin_terms(const Step& step, const CellTemperatures& cell_temperatures);
  void scatter(int nodes_each, std::span<const Index> nodes, std::span<const double> matrices);

  const Body* body_;
  const ElementSystem* system_;
  std::shared_ptr<const Graph> graph_;
  Halo<double> halo_;
  std::vector<Part> parts_;
  std::vector<ElementBlock> sides_;
  std::vector<LocalProduct> products_;
};

}  // namespace tessera
