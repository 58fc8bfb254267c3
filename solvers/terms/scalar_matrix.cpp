#include "solvers/terms/scalar_matrix.hpp"

#include "kernels/algebra/component_product.hpp"
#include "kernels/matrix_free/stored_product.hpp"
#include "mesh/support/unfilled_vector.hpp"
#include "solvers/body/mass_sampler.hpp"
#include "solvers/body/set_geometry.hpp"
#include "solvers/matrix/assembly.hpp"
#include "solvers/terms/mass_spin.hpp"
#include "solvers/terms/pressure_stiffness.hpp"

namespace tessera {
namespace {

void add_values_squared(const BasisView& basis, int q, double weight, double* matrix) {
  for (int a = 0; a < basis.nodes; ++a) {
    for (int b = 0; b < basis.nodes; ++b) *matrix++ += weight * basis.value(q, a) * basis.value(q, b);
  }
}

template <int Dim>
void add_gradients_squared(const BasisView& basis, int q, const PointGeometry<Dim>& at, const Tensor& s,
                           double* matrix) {
  const Matrix<3, 3> stress{{{s[0], s[3], s[5]}, {s[3], s[1], s[4]}, {s[5], s[4], s[2]}}};
  std::array<Point, max_cell_nodes> gradients{};
  for (int a = 0; a < basis.nodes; ++a)
    std::ranges::copy(times(at.to_physical, head<Dim>(basis.gradient(q, a))), gradients.at(a).begin());
  for (int a = 0; a < basis.nodes; ++a) {
    const Point traction = at.weight * times(stress, gradients[a]);
    for (int b = 0; b < basis.nodes; ++b) *matrix++ += dot(traction, gradients[b]);
  }
}

template <class Action>
void with_elasticity(int dim, const Action& action) {
  dim == 3 ? action(Elasticity<3>{}) : action(Elasticity<2>{});
}

}  // namespace

ScalarMatrix::ScalarMatrix(const Body& body, const ElementSystem& system)
    : body_(&body),
      system_(&system),
      graph_(std::make_shared<const Graph>(pairs_of(system))),
      halo_(system.device, system.layout, system.width) {}

void ScalarMatrix::scatter(int nodes_each, std::span<const Index> nodes, std::span<const double> matrices) {
  const Device device = system_->device;
  const Buffer<Index> indices(device, nodes);
  const Buffer<double> values(device, matrices);
  BlockMatrix<double>& matrix = parts_.back().matrix;
  const ElementMatrices<double> elements{indices.size() / nodes_each, nodes_each, 1, index_array(indices.data()),
                                         values.data()};
  scatter_add(device, MatrixScatter<double>(elements, matrix.pattern(), matrix.values.data()));
  device.synchronize();
}

void ScalarMatrix::add_term(const Matrix<3, 3>& mix, const std::function<CellFormer(const CellSet&)>& start) {
  constexpr Count most_entries = Count{1} << 22;  // at a time
  body_->mesh.comm.together([&] {
    parts_.push_back({{graph_, 1, 1, zeros<double>(system_->device, graph_->entries())}, mix});
    for (const CellSet& set : body_->sets) {
      const CellBlock& block = body_->mesh.blocks[set.block];
      const int each = block.reference().node_count;
      const Count area = Count{each} * each, chunk = std::min(std::ssize(set.cells), most_entries / area);
      UnfilledVector<Index> nodes(chunk * each);
      UnfilledVector<double> matrices(chunk * area);
      for (Count first = 0; first < std::ssize(set.cells); first += chunk) {
        const Count count = std::min(chunk, std::ssize(set.cells) - first);
        const auto form_run = [&](Count from, Count to) {
          const CellFormer form = start(set);
          std::fill_n(&matrices[from * area], (to - from) * area, 0);
          for (Count i = from; i < to; ++i) {
            std::ranges::copy(block.nodes_of(set.cells[first + i]), &nodes[i * each]);
            form(set.cells[first + i], &matrices[i * area]);
          }
        };
        parallel_runs(count, form_run, 512);
        scatter(each, std::span(nodes).first(count * each), std::span(matrices).first(count * area));
      }
    }
  });
}

void ScalarMatrix::add_mass_term(const Matrix<3, 3>& mix, const CellTemperatures& cell_temperatures,
                                 const PointWeight& weight) {
  add_term(mix, [&](const CellSet& set) -> CellFormer {
    const auto sampler = std::make_shared<MassSampler>(*body_, set, cell_temperatures, Modal::kind);
    return [&, sampler, first = first_cell_of(body_->mesh, set.block),
            masses = std::vector<double>(sampler->basis().points)](Index cell, double* matrix) mutable {
      sampler->weigh(cell, masses.data());
      for (int q = 0; q < sampler->basis().points; ++q)
        add_values_squared(sampler->basis(), q, weight(first + cell, masses[q], sampler->volume(q)), matrix);
    };
  });
}

void ScalarMatrix::add_stress_term(const PointStresses& of_points, bool of_hoop) {
  const Matrix<3, 3> radial{{{1, 0, 0}}};
  with_elasticity(system_->dim, [&]<class Law>(Law) {
    add_term(of_hoop ? radial : Axes::identity, [&](const CellSet& set) -> CellFormer {
      const auto geometry = std::make_shared<SetGeometry>(*body_, set, set.degree);
      return [&, geometry, of_cell = of_points(set),
              at = std::vector<PointGeometry<Law::dim>>(geometry->basis().points)](Index cell, double* matrix) mutable {
        const BasisView& basis = geometry->basis();
        const Tensor* stresses = of_cell(cell);
        geometry->evaluate(body_->mesh.blocks[set.block].nodes_of(cell), at);
        for (int q = 0; q < basis.points; ++q) {
          const double hoop = at[q].weight * stresses[q][2] * at[q].inverse_radius * at[q].inverse_radius;
          of_hoop ? add_values_squared(basis, q, hoop, matrix)
                  : add_gradients_squared(basis, q, at[q], stresses[q], matrix);
        }
      };
    });
  });
}

/// A point that moves away from the axis is pulled harder.
void ScalarMatrix::add_spin_terms(const Step& step, const CellTemperatures& cell_temperatures) {
  for (Index f = 0; f < std::ssize(step.body_fields); ++f) {
    const BodyField& field = step.body_fields[f];
    if (field.gradient == Matrix<3, 3>{}) continue;
    std::vector<double> factors(body_->mesh.cell_count());
    body_->deliver(step.cell_loads,
                   [&](Count place, const CellLoad& load) { factors[place] += load.field == f ? load.factor : 0; });
    add_mass_term(field.gradient, cell_temperatures, [&](Count place, double mass, double volume) {
      return -factors[place] * (field.per_mass ? mass : volume);
    });
  }
}

ScalarMatrix ScalarMatrix::mass(const Body& body, const ElementSystem& system,
                                const CellTemperatures& cell_temperatures) {
  ScalarMatrix form(body, system);
  form.add_mass_term(Axes::identity, cell_temperatures,
                     [](Count /*place*/, double mass, double /*volume*/) { return mass; });
  const auto [nodes, masses] = own_point_masses(body);
  form.scatter(1, nodes, masses);
  return form;
}

ScalarMatrix ScalarMatrix::stress(const Body& body, const ElementSystem& system, const Step& step,
                                  const CellTemperatures& cell_temperatures, const PointStresses& stresses,
                                  const std::vector<double>& deformation) {
  ScalarMatrix form(body, system);
  form.add_stress_term(stresses, false);
  if (body.formulation.axisymmetric()) form.add_stress_term(stresses, true);
  form.add_spin_terms(step, cell_temperatures);
  for (const SideMatrices& sides : pressure_stiffness(body, step, system, deformation)) form.add_sides(sides);
  form.add_sides(mass_spin_matrices(body, step));
  return form;
}

void ScalarMatrix::add_sides(const SideMatrices& sides) {
  const Device device = system_->device;
  if (!sides.nodes.empty())
    sides_.push_back({.type = sides.type, .nodes = {device, sides.nodes}, .given = {device, sides.values}});
}

std::vector<Connectivity> ScalarMatrix::sides() const {
  std::vector<Connectivity> sides;
  sides.reserve(sides_.size());
  for (const ElementBlock& block : sides_) sides.push_back({block.nodes.data(), block.count(), block.nodes_each()});
  return sides;
}

void ScalarMatrix::add_to(BlockMatrix<double>& part) const {
  for (const Part& term : parts_) add_component_blocks(term.matrix, term.mix, part);
  for (const ElementBlock& block : sides_) {
    scatter_add(system_->device,
                MatrixScatter<double>(block.view<double>(system_->width, 0, block.count(), block.given.data()),
                                      part.pattern(), part.values.data()));
  }
}

void ScalarMatrix::multiply(double* x, double* y) {
  halo_.update_ghosts(x);
  system_->device.zero(y, halo_.local_size() * sizeof(double));
  for (const Part& part : parts_) add_component_product(part.matrix, part.mix, system_->width, x, y);
  for (const ElementBlock& block : sides_)
    add_stored_products(system_->device, block.view<double>(system_->width, 0, block.count(), block.given.data()), x,
                        y);
  for (const LocalProduct& product : products_) product(x, y);
  halo_.add_to_owners(y);
}

}  // namespace tessera
