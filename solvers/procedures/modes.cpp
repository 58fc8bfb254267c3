#include "solvers/procedures/modes.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "kernels/algebra/smoothing.hpp"
#include "kernels/algebra/vector_kernels.hpp"
#include "kernels/device/for_each.hpp"
#include "solvers/body/mass_sampler.hpp"
#include "solvers/model/base_state.hpp"
#include "solvers/procedures/pair_finder.hpp"
#include "solvers/terms/base_stiffness.hpp"

namespace tessera {
namespace {

/// Products with Tᵀ A T.
class Constrainer {
 public:
  Constrainer(ConstrainedMatrix& stiffness, Halo<double>& halo)
      : stiffness_(&stiffness),
        halo_(&halo),
        input_(stiffness.system().device, stiffness.system().local_size()),
        output_(input_.device(), input_.size()) {}

  /// y = keep y + factor Tᵀ A T x
  void multiply(ScalarMatrix& form, const double* x, double factor, double keep, double* y) {
    stiffness_->expand(x, input_.data());
    form.multiply(input_.data(), output_.data());
    stiffness_->reduce(output_.data());
    for_each(input_.device(), stiffness_->system().owned_size(), Combine{y, factor, output_.data(), keep, y});
  }

  /// y += Tᵀ N T x
  void multiply(const LocalProduct& product, const double* x, double* y) {
    stiffness_->expand(x, input_.data());
    halo_->update_ghosts(input_.data());
    output_.zero();
    product(input_.data(), output_.data());
    halo_->add_to_owners(output_.data());
    stiffness_->reduce(output_.data());
    for_each(input_.device(), stiffness_->system().owned_size(), Combine{y, 1, output_.data(), 1, y});
  }

  /// T x, at the local nodes.
  std::vector<double> expanded(const double* x) {
    const ElementSystem& system = stiffness_->system();
    stiffness_->expand(x, input_.data());
    std::vector<double> values = input_.download();
    system.layout.update_ghosts(values, system.width);
    return values;
  }

 private:
  ConstrainedMatrix* stiffness_;
  Halo<double>* halo_;
  Buffer<double> input_, output_;
};

/// Makes the largest displacement positive, and with `to_unit`, 1. Returns the factor that it took.
double orient(const Body& body, std::vector<double>& shape, bool to_unit) {
  const Mesh& mesh = body.mesh;
  std::array<double, 2> extremes{};
  for (Count node = 0; node < mesh.layout.owned(); ++node) {
    // A point mass counts as the cells do, since it may move alone.
    if (const LooseNode* loose = body.loose(node); loose != nullptr && (!loose->has_mass || loose->is_rotation))
      continue;
    for (const double value : std::span(shape).subspan(node * mesh.dim, mesh.dim))
      extremes = {std::max(extremes[0], value), std::max(extremes[1], -value)};
  }
  mesh.comm.reduce(extremes, MPI_MAX);
  const double largest = std::max(extremes[0], extremes[1]);
  const double factor = (extremes[0] < extremes[1] ? -1 : 1) / (to_unit && largest > 0 ? largest : 1);
  parallel_for(std::ssize(shape), [&](Count i) { shape[i] *= factor; });
  return factor;
}

/// `deformation` has moved the local nodes, or is empty.
void add_participation(const Body& body, const ElementSystem& system, const std::vector<double>& deformation,
                       ScalarMatrix& mass, Modeset& found) {
  const Mesh& mesh = body.mesh;
  const int width = system.width;
  std::vector<double> motion(system.local_size());
  Buffer<double> input(system.device, system.local_size()), output(system.device, input.size());
  for (int m = 0; m < 6; ++m) {
    if (body.formulation.axisymmetric() ? m != 1 : width == 2 && m > 1 && m < 5) continue;
    parallel_for(mesh.layout.owned(), [&](Count node) {
      const Point& axis = Axes::identity.at(m % 3);
      const Point x = mesh.points[node] + (deformation.empty() ? Point{} : body.motion_at(node, deformation));
      const Point value = m < 3 ? axis : cross(axis, x);
      for (int c = 0; c < width; ++c) motion[node * width + c] = body.is_rotation(node) ? 0 : value[c];
    });
    input.upload(motion);
    mass.multiply(input.data(), output.data());
    const std::vector<double> forces = output.download();
    std::vector<double> sums(found.modes.size() + 1);
    run_tasks(std::ssize(sums), [&](Count k) {
      const std::vector<double>& x = k < std::ssize(found.shapes) ? found.shapes[k] : motion;
      sums[k] = sum_over(Device(), system.owned_size(), DotTerm{x.data(), forces.data()});
    });
    mesh.comm.reduce(sums, MPI_SUM);
    for (std::size_t k = 0; k < found.modes.size(); ++k)
      found.modes[k].participation[m] = sums[k] / found.modes[k].mass;
    found.total_masses[m] = sums.back();
  }
}

/// The directions in which no spring or equation acts on a point mass. Each is a mode of frequency 0, which the
/// stiffness leaves out.
class IdleMasses {
 public:
  /// Collective.
  IdleMasses(const Body& body, const Step& step, const Conditions& conditions) : body_(&body) {
    const int width = body.formulation.width();
    if (!step.is<Modal>()) return;
    const auto [nodes, masses] = own_point_masses(body);
    std::map<Count, double> at_node;
    for (std::size_t k = 0; k < nodes.size(); ++k) at_node[nodes[k]] += masses[k];
    for (const Count entry : conditions.constraints->idle()) {
      if (const double mass = at_node[entry / width]; mass > 0)
        all_.push_back({body.loose(entry / width)->id, body.mesh.layout.first() * width + entry, mass});
    }
    all_ = body.mesh.comm.all_gather(all_);
    std::ranges::stable_sort(all_, {}, &Direction::node);
  }

  [[nodiscard]] int count() const { return static_cast<int>(all_.size()); }
  /// Collective. At the local nodes, with a unit mass.
  [[nodiscard]] std::vector<double> shape(int k) const {
    const Layout& layout = body_->mesh.layout;
    const int width = body_->formulation.width();
    std::vector<double> values(layout.local() * width);
    const Count entry = all_[k].entry - layout.first() * width;
    if (entry >= 0 && entry < layout.owned() * width) values[entry] = 1 / std::sqrt(all_[k].mass);
    layout.update_ghosts(values, width);
    return values;
  }

 private:
  struct Direction {
    Global node, entry;
    double mass;
  };

  const Body* body_;
  std::vector<Direction> all_;
};

/// A free body's rigid motions have eigenvalues that are 0 only within rounding.
bool has_unstable_mode(PairFinder& finder, bool is_free) {
  return finder.has_eigenvalue_under(is_free ? -1e-4 * std::abs(finder.pairs().values.back()) : 0);
}

}  // namespace

Modeset find_modes(Problem& problem, ScalarMatrix& weight, ScalarMatrix* prestress) {
  const Body& body = problem.body();
  const Step& step = problem.step();
  const Freedom& freedom = problem.freedom();
  Reporter& reporter = problem.reporter();
  ConstrainedMatrix& stiffness = problem.tangent();
  const ElementSystem& system = stiffness.system();
  const bool is_modal = step.is<Modal>(), is_free = freedom.has_rigid_modes();
  const bool is_prestressed = has_base_stress(body.model, step);
  const LocalProduct remainder = problem.remainder();
  Constrainer constrainer(stiffness, problem.unknowns().halo());
  const auto multiply_stiffness = [&](const double* x, double* y) {
    stiffness.apply(x, y);
    if (remainder) constrainer.multiply(remainder, x, y);
    if (prestress != nullptr) constrainer.multiply(*prestress, x, 1, 1, y);
  };
  const auto randomise = [&](int seed, double* x) {
    CycleKernels<double>::random_residual(stiffness.diagonal(), 1,
                                          seed * system.total_size() + system.layout.first() * system.width, x);
    for_each(system.device, system.owned_size(), CopyFree{x, x, system.fixed.data()});
  };
  const Pencil pencil{
      .comm = body.mesh.comm,
      .device = system.device,
      .size = system.owned_size(),
      .stiffness = multiply_stiffness,
      .weight = [&](const double* x, double* y) { constrainer.multiply(weight, x, is_modal ? 1 : -1, 0, y); },
      .randomise = randomise,
      .is_mass = is_modal,
      .is_free = is_free,
      .rigid_motions = is_free ? freedom.motions : 0};
  PairFinder finder(pencil, problem, weight, prestress);
  const IdleMasses idle(body, step, problem.conditions());
  const ChosenModes chosen = choose_modes(step, body.model.origin_of(step),
                                          {is_free && !is_prestressed ? freedom.motions : 0, idle.count()}, finder);
  const Eigenpairs& pairs = finder.pairs();
  if (is_prestressed && has_unstable_mode(finder, is_free))
    reporter.warn(
        body.model.origin_of(step) +
        ": the prestress buckles the model. Its unstable modes have a negative eigenvalue, and show a frequency of 0");
  Modeset found{.report = finder.report(), .below = chosen.below};
  reporter.timed(Phase::recover, [&] {
    for (const int k : chosen.indices) {
      Mode& mode = found.modes.emplace_back(k < 0 ? Mode{} : Mode{pairs.values[k], pairs.residuals[k]});
      std::vector<double>& shape = found.shapes.emplace_back(
          k < 0 ? idle.shape(-1 - k) : constrainer.expanded(pairs.vectors.data() + k * system.owned_size()));
      if (freedom.removed) freedom.removed->remove_from(shape);
      const double factor = orient(body, shape, !is_modal || step.as<Modal>().has_unit_peak);
      if (is_modal) mode.mass = factor * factor;
    }
    const auto* deformed = problem.term<DeformedBase>();
    const NodalVector deformation = deformed != nullptr ? deformed->base().end.displacement : NodalVector();
    if (is_modal) add_participation(body, system, deformation.on_host(), weight, found);
  });
  return found;
}

}  // namespace tessera
