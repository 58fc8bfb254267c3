#include "src/api/given_matrix.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "kernels/algebra/vector_kernels.hpp"
#include "solvers/linear/diagnosis.hpp"
#include "src/api/triangles.hpp"

namespace tessera {
namespace {

/// A diagonal entry this many times the rest of its row fixes its unknown, to within the inverse of this.
constexpr double least_penalty = 1e9;
constexpr int most_penalty_passes = 40;

/// The typed elements, then as points the nodes that none of those has.
std::vector<ElementOutline> outlines_of(const std::vector<Batch>& batches, const Numbering& numbering, Device device) {
  std::vector<ElementOutline> outlines;
  std::vector<bool> is_covered(numbering.layout.local());
  for (std::size_t b = 0; b < batches.size(); ++b) {
    const BatchShape& shape = batches[b].shape;
    if (!shape.is_typed || reference_cell(shape.type).order != 2) continue;
    const std::vector<Index> nodes = numbering.nodes[b].download();
    for (const Index node : nodes) is_covered[node] = true;
    outlines.push_back({shape.type, {device, nodes}});
  }
  std::vector<Index> others;
  for (Index node = 0; node < numbering.layout.local(); ++node) {
    if (!is_covered[node]) others.push_back(node);
  }
  outlines.push_back({CellType::point1, {device, others}});
  return outlines;
}

void add_batch(BlockMatrix<double>& matrix, const Batch& batch, const Index* nodes) {
  for (const Buffer<double>& chunk : batch.chunks) {
    const Count count = chunk.size() / batch.shape.values_each;
    if (batch.shape.is_blocks) {
      add_blocks(matrix, nodes, chunk.data(), count);
    } else {
      const ElementMatrices<double> elements{count, batch.shape.nodes_each, matrix.width, index_array(nodes),
                                             chunk.data()};
      scatter_add(matrix.device(), MatrixScatter<double>(elements, matrix.pattern(), matrix.values.data()));
    }
    nodes += count * batch.shape.nodes_each;
  }
}

double count_nonzero(const Buffer<double>& values) {
  constexpr Count piece = Count{1} << 22;
  Buffer<double> ones(values.device(), std::min(piece, values.size()));
  double count = 0;
  for (Count first = 0; first < values.size(); first += piece) {
    const Count size = std::min(piece, values.size() - first);
    for_each(values.device(), size, Pointwise{ones.data(), values.data() + first, values.data() + first, true});
    count += sum_over(values.device(), size, MagnitudeTerm{ones.data()});
  }
  return count;
}

/// Collective. The own free rows that do not add up to 0, as those with a spring to the ground, a film or a mass.
double count_grounded(ConstrainedMatrix& stiffness) {
  const ElementSystem& system = stiffness.system();
  Buffer<double> ones(system.device, system.owned_size());
  for_each(system.device, ones.size(), Fill{ones.data(), 1});
  Buffer<double> sums = stiffness.forces(ones);
  for_each(system.device, sums.size(), Pointwise{sums.data(), sums.data(), stiffness.diagonal().data(), true});
  return sum_over(system.device, sums.size(), OutlierTerm{sums.data(), system.fixed.data(), -1e-12, 1e-12});
}

}  // namespace

struct GivenMatrix::Operators {
  Operators(ElementSystem& system, SolverOptions options) : solver(system, matrix_free(options), silent) {}

  /// The matrix is assembled already, and a stored form would only copy it.
  static SolverOptions matrix_free(SolverOptions options) {
    options.form = OperatorForm::automatic;
    return options;
  }

  Reporter silent;
  LinearSolver solver;
  std::unique_ptr<Multigrid> cycle;  // for the caller's own iteration
  bool has_new_values = false;
  bool is_held = false, is_regular = false;
};

GivenMatrix::GivenMatrix(const Communicator& leaders, Device device, int width, LibraryOptions options)
    : options_(std::move(options)), comm_(leaders), system_{.device = device, .width = width} {
  system_.name_of_entry = [this, width](Count entry) {
    const std::string node =
        fmt::format("{} {}", options_.by_equation ? "the node of equation" : "node", numbering_.names[entry / width]);
    return width == 1 ? node : fmt::format("{}, in the unknown with offset {}", node, entry % width);
  };
}

void GivenMatrix::renumber(const std::vector<Batch>& batches) {
  system_.matrix = matrix_ = nullptr;
  numbered_.clear();
  regular_.reset();
  numbering_ = number_nodes(comm_, system_.device, batches, system_.width, options_.by_equation);
  system_.layout = numbering_.layout;
  ++numberings_;
  std::shared_ptr<BlockMatrix<double>> matrix;
  comm_.together([&] {
    std::vector<Connectivity> blocks;
    for (std::size_t b = 0; b < batches.size(); ++b) {
      const int each = batches[b].shape.nodes_each;
      blocks.push_back({numbering_.nodes[b].data(), numbering_.nodes[b].size() / each, each});
      numbered_.emplace_back(batches[b].shape, batches[b].numbers);
    }
    system_.outlines = std::make_shared<std::vector<ElementOutline>>(outlines_of(batches, numbering_, system_.device));
    matrix = std::make_shared<BlockMatrix<double>>(
        matrix_on(node_pairs(system_.device, blocks, system_.layout.local()), system_.width, system_.width));
  });
  system_.matrix = matrix_ = matrix;
}

bool GivenMatrix::assemble(std::vector<Batch> batches) {
  std::shared_ptr<Operators> operators = std::exchange(operators_, nullptr);  // lost if anything below fails
  complete_triangles(comm_, system_.width, options_.is_symmetric, batches);
  const auto is_same = [](const Batch& batch, const auto& before) {
    return batch.shape == before.first && batch.numbers == before.second;
  };
  const bool keeps = !comm_.any(!matrix_ || !std::ranges::equal(batches, numbered_, is_same));
  if (!keeps) {
    operators.reset();
    renumber(batches);
  }
  comm_.together([&] {
    matrix_->values.zero();
    for (std::size_t b = 0; b < batches.size(); ++b) add_batch(*matrix_, batches[b], numbering_.nodes[b].data());
    require(std::isfinite(sum_over(system_.device, matrix_->values.size(), MagnitudeTerm{matrix_->values.data()})),
            "the matrix holds an infinity or NaN");
  });
  find_penalties();
  if (operators) operators->has_new_values = true;
  operators_ = std::move(operators);
  return keeps;
}

void GivenMatrix::find_penalties() {
  const int width = system_.width;
  std::vector<double> couplings = coupling_sums(*system_.matrix).download(),
                      diagonal = diagonal_entries(*system_.matrix).download();
  system_.layout.combine(couplings, width);
  system_.layout.combine(diagonal, width);
  penalties_.clear();
  for (Count i = 0; i < owned_size(); ++i) {
    if (diagonal[i] > least_penalty * couplings[i]) penalties_.emplace_back(i, diagonal[i]);
  }
}

void GivenMatrix::set_points(std::vector<Point> points, int dim) {
  operators_.reset();
  system_.dim = dim;
  system_.box = {};
  has_point_.assign(points.size(), true);
  for (std::size_t node = 0; node < points.size(); ++node) {
    has_point_[node] = !std::isnan(points[node][0]);
    if (has_point_[node]) system_.box.include(points[node]);
    if (!has_point_[node]) points[node] = {};
  }
  system_.box.merge_over(comm_);
  points.resize(system_.layout.local());
  system_.layout.update_ghosts(points);
  comm_.together([&] { system_.points = {system_.device, points}; });
}

void GivenMatrix::set_fixed(std::vector<double> values) {
  std::vector<std::uint8_t> fixed(system_.local_size());
  for (const Count entry : numbering_.unnumbered) fixed[entry] = 1;
  for (Count i = 0; i < owned_size(); ++i) {
    if (fixed[i] != 0) values[i] = 0;
    fixed[i] = std::isnan(values[i]) ? 0 : 1;
  }
  deciding_penalties_.clear();
  for (const auto& penalty : penalties_) {
    if (std::exchange(fixed[penalty.first], 1) == 0) deciding_penalties_.push_back(penalty);
  }
  std::ranges::replace_if(values, [](double value) { return std::isnan(value); }, 0);
  system_.layout.update_ghosts(fixed, system_.width);
  if (comm_.any(fixed != fixed_)) operators_.reset();
  fixed_ = std::move(fixed);
  fixed_values_ = std::move(values);
}

std::shared_ptr<GivenMatrix::Operators> GivenMatrix::make_operators() {
  comm_.together([&] {
    for (Count i = 0; system_.dim > 0 && i < owned_size(); ++i) {
      if (fixed_[i] != 0 || has_point_[i / system_.width]) continue;
      throw Error(Status::bad_input, fmt::format("{} {} has no coordinates. Give them for every node, or for none",
                                                 options_.by_equation ? "the node of equation" : "node",
                                                 numbering_.names[i / system_.width]));
    }
    system_.fixed = {system_.device, fixed_};
  });
  return std::make_shared<Operators>(system_, options_.solver);
}

GivenMatrix::Operators& GivenMatrix::operators() {
  if (operators_ && !operators_->has_new_values) return *operators_;
  std::shared_ptr<Operators> made = std::exchange(operators_, nullptr);
  const bool is_refreshed = made != nullptr;
  if (is_refreshed) {
    made->cycle.reset();
    made->has_new_values = made->is_held = made->is_regular = false;
    made->solver.refresh(Change::values);
  } else {
    made = make_operators();
  }
  is_symmetric_ = is_symmetric(made->solver.matrix());
  if (std::exchange(system_.is_symmetric, is_symmetric_) != is_symmetric_ && is_refreshed)
    made->solver.refresh(Change::pattern);
  require(is_symmetric_ || !options_.is_symmetric.value_or(false),
          "the option symmetric=yes is given, but the matrix is neither symmetric nor one triangle. Give the same "
          "triangle of every row or element, or leave the option out");
  operators_ = std::move(made);
  return *operators_;
}

/// With multigrid the test costs most of a solve, so Newton's next matrix is spared it unless its structure differs.
void GivenMatrix::require_regular(Operators& own) {
  if (own.is_regular) return;
  auto structure = std::tuple(fixed_, count_nonzero(system_.matrix->values), count_grounded(own.solver.matrix()));
  if (last_.solver == SolverKind::direct || comm_.any(regular_ != structure)) {
    const int before = own.solver.counts().setups;
    own.solver.require_regular();
    setups_ += own.solver.counts().setups - before;
  }
  own.is_regular = true;
  regular_ = std::move(structure);
}

std::vector<double> GivenMatrix::solve(std::vector<double> load) {
  Operators& own = operators();
  if (!own.is_held) {
    if (has_free_motion(own.solver.matrix())) {
      throw Error(Status::no_solution,
                  "the matrix is singular: the whole model can move, turn or change its level freely. Fix enough "
                  "unknowns to stop that, and weaken any penalty that ties unknowns together");
    }
    own.is_held = true;
  }
  for (const auto& [entry, diagonal] : deciding_penalties_) fixed_values_[entry] = load[entry] / diagonal;
  const Buffer<double> device_load(system_.device, load);
  const bool has_penalties = comm_.any(!deciding_penalties_.empty());
  int iterations = 0;
  for (int pass = 0; pass < most_penalty_passes; ++pass) {
    Buffer<double> u(system_.device, fixed_values_);
    const int before = own.solver.counts().setups;
    last_ = own.solver.solve(device_load, u);
    setups_ += own.solver.counts().setups - before;
    last_.iterations = iterations += last_.iterations;
    require_regular(own);
    if (has_penalties && !settle_penalties(own.solver.matrix(), load, u)) continue;
    system_.device.transfer(load.data(), u.data(), u.bytes());
    for (const auto& [entry, diagonal] : deciding_penalties_) load[entry] = fixed_values_[entry];
    return load;
  }
  throw Error(Status::no_solution,
              "rows that look like penalties are strongly coupled to the others. Scale the unknowns to like sizes");
}

bool GivenMatrix::settle_penalties(ConstrainedMatrix& stiffness, const std::vector<double>& load,
                                   const Buffer<double>& u) {
  const std::vector<double> forces = stiffness.forces(u).download();
  std::vector<double> change(forces.size());
  for (const auto& [entry, diagonal] : deciding_penalties_) {
    change[entry] = (load[entry] - forces[entry]) / diagonal;
    fixed_values_[entry] += change[entry];
  }
  Buffer<double> effect = stiffness.forces({system_.device, change}), free(system_.device, u.size());
  for_each(system_.device, u.size(), CopyFree{effect.data(), effect.data(), system_.fixed.data()});
  for_each(system_.device, u.size(), CopyFree{free.data(), u.data(), system_.fixed.data()});
  const auto norm = [&](const auto& term) { return std::sqrt(comm_.sum(sum_over(system_.device, u.size(), term))); };
  return norm(QuotientSquareTerm{effect.data(), stiffness.diagonal().data()}) <=
         std::max(options_.solver.rtol, 1e-14) * norm(DotTerm{free.data(), free.data()});
}

std::vector<double> GivenMatrix::applied(Operator& map, const std::vector<double>& x) const {
  const Buffer<double> input(system_.device, x);
  Buffer<double> output(system_.device, input.size());
  map.apply(input.data(), output.data());
  return output.download();
}

/// The caller's right-hand side suits the matrix as given, so rows with penalties stay coupled here.
std::vector<double> GivenMatrix::multiply(const std::vector<double>& x) {
  ConstrainedMatrix& stiffness = operators().solver.matrix();
  if (!comm_.any(!deciding_penalties_.empty())) return applied(stiffness, x);
  std::vector<std::uint8_t> is_uncoupled = fixed_;
  for (const auto& [entry, diagonal] : deciding_penalties_) is_uncoupled[entry] = 0;
  std::vector<double> y = x;
  for (std::size_t i = 0; i < x.size(); ++i) y[i] = is_uncoupled[i] != 0 ? 0 : x[i];
  y = stiffness.forces({system_.device, y}).download();
  const std::vector<double> diagonal = stiffness.diagonal().download();
  for (std::size_t i = 0; i < x.size(); ++i) y[i] = is_uncoupled[i] != 0 ? diagonal[i] * x[i] : y[i];
  return y;
}

std::vector<double> GivenMatrix::precondition(const std::vector<double>& residual) {
  Operators& own = operators();
  if (!own.cycle) {
    // The caller's iteration has no fallback, and may count on a preconditioner that is exactly linear.
    own.cycle = make_multigrid(own.solver.definite_matrix(), {options_.solver.coarse_size, Precision::full});
    ++setups_;
  }
  return applied(*own.cycle, residual);
}

tessera_report GivenMatrix::report() const {
  tessera_report report = to_report(last_);
  report.unsymmetric = is_symmetric_ ? 0 : 1;
  report.numberings = numberings_;
  report.setups = setups_;
  report.unknowns = system_.total_size();
  return report;
}

}  // namespace tessera
