#include "solvers/multigrid/multigrid.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "kernels/algebra/vector_kernels.hpp"
#include "solvers/multigrid/chebyshev.hpp"
#include "solvers/multigrid/coarsening.hpp"
#include "solvers/multigrid/coarsest.hpp"
#include "solvers/multigrid/linear_level.hpp"

namespace tessera {
namespace {

/// How a level smooths, and how often a cycle on the level above comes to it.
struct Recipe {
  int degree;
  double lower_bound;  // as a share of the largest eigenvalue
  int visits;
};
constexpr Recipe linear_recipe{5, 0.02, 1}, aggregate_recipe{4, 0.1, 2};

Recipe quadratic_recipe(double worst_quality) {
  const int degree = quadratic_degree(worst_quality);
  return {degree, 0.36 / (degree * degree), 1};
}
/// Second visits stop where they would make a level's work this many times the linear level's.
constexpr Count most_work_on_a_level = 8;
/// Inverting the last level costs the cube of its size. A renewable cycle does that again and again, so it goes on
/// until a level of aggregates is this many times smaller than the options ask.
constexpr Count renewable_shrinkage = 4;
constexpr double upper_bound = 1.1;  // the estimate falls a little short

double power_of_two(double exponent) { return std::exp2(std::clamp(std::round(exponent), -1000.0, 1000.0)); }

/// A power of two that brings the mean of the diagonal to about 1, and so any system of units into a float's range.
double unit_scale(const ConstrainedMatrix& matrix) {
  const ElementSystem& system = matrix.system();
  const Communicator& comm = system.layout.comm();
  const LogarithmTerm logarithm{matrix.diagonal().data(), system.fixed.data()};
  const Count free = system.total_size() - comm.sum(matrix.fixed_entries().size());
  return power_of_two(-comm.sum(sum_over(system.device, system.owned_size(), logarithm)) /
                      static_cast<double>(std::max<Count>(free, 1)));
}

bool fits_single_precision(const ConstrainedMatrix& matrix, double scale) {
  constexpr double widest = 1e10;  // a penalty, say, is beyond it
  const ElementSystem& system = matrix.system();
  const OutlierTerm outlier{matrix.diagonal().data(), system.fixed.data(), 1 / (scale * widest), widest / scale};
  return system.layout.comm().sum(sum_over(system.device, system.owned_size(), outlier)) == 0;
}

/// The history and the tangents of a nonlinear solid leave less room for the Galerkin product of a large level.
int galerkin_pieces(const ConstrainedMatrix& finest, const DistributedMatrix& level) {
  constexpr Count values_each = 4'000'000, most = 8;
  if (!finest.system().has_tangents) return 1;
  return static_cast<int>(std::clamp<Count>(level.rows.values.size() / values_each, 1, most));
}

/// The levels hold `scale` times the matrices.
template <class Real>
class Cycle final : public Multigrid {
 public:
  Cycle(const ConstrainedMatrix& matrix, const MultigridOptions& options, double scale)
      : matrix_(&matrix),
        device_(matrix.system().device),
        comm_(matrix.system().layout.comm()),
        scale_(scale),
        coarse_scale_(scale),
        patterns_(options.is_renewable) {
    const ElementSystem& system = matrix.system();
    const bool is_quadratic = system.total_size() > options.coarse_size && system.is_quadratic();
    linear_ = std::make_unique<LinearLevel>(system, is_quadratic);
    add_assembled_levels({linear_->assemble(patterns_), linear_->modes(), system.has_links}, options.coarse_size);
    // The matrix-free level comes last, to keep it out of the peak of memory in the Galerkin products.
    if (is_quadratic) add_matrix_free_level();
    if (!options.is_renewable) linear_.reset();
    comm_.together([&] { allocate_vectors(); });
    device_.synchronize();
  }

  void renew_finest(double ratio) override {
    scale_ = coarse_scale_ / ratio;
    if (matrix_free_ == nullptr) return;
    matrix_free_->refresh(scale_);
    find_bounds(levels_.front());
  }

  bool renew_all_levels() override {
    if (!linear_) return false;
    const double scale = unit_scale(*matrix_);
    if (precision() == Precision::single && !fits_single_precision(*matrix_, scale)) return false;
    coarse_scale_ = scale;
    renew_finest(1);
    coarsest_inverse_.reset();
    for (Level& level : levels_) {
      for (Buffer<Real>* vector : {&level.b, &level.x, &level.spare, &level.work}) *vector = {};
      if (!level.aggregates) continue;
      level.matrix.reset();
      level.to_next.reset();
    }
    patterns_.rewind();
    DistributedMatrix matrix = linear_->assemble(patterns_);
    for (Level& level : levels_) {
      if (level.aggregates) matrix = fill_level(level, matrix, *level.aggregates);
    }
    coarsest_inverse_ = invert_coarsest(matrix);
    comm_.together([&] { allocate_vectors(); });
    device_.synchronize();
    return true;
  }

  void apply(const double* b, double* x) override {
    const Count size = matrix_->system().owned_size();
    const double square = std::is_same_v<Real, float> ? comm_.sum(sum_over(device_, size, DotTerm{b, b})) : 1;
    const double length = square > 0 ? power_of_two(std::log2(square) / 2) : 1;
    Kernels::narrow(device_, size, 1 / length, b, levels_.front().b.data());
    cycle(0, true);
    Kernels::widen(device_, size, length * scale_, levels_.front().x.data(), x);
    const Buffer<Count>& fixed = matrix_->fixed_entries();
    for_each(device_, fixed.size(), ScaleListed{x, b, matrix_->diagonal().data(), fixed.data(), true});
  }

  [[nodiscard]] const std::vector<Global>& sizes() const override { return sizes_; }
  [[nodiscard]] Precision precision() const override {
    return std::is_same_v<Real, float> ? Precision::single : Precision::full;
  }
  [[nodiscard]] int searches() const override { return aggregations_ + patterns_.searches(); }

 private:
  using Kernels = CycleKernels<Real>;

  /// The last has only `b` and `x`.
  struct Level {
    Recipe recipe;
    std::unique_ptr<LevelMatrix<Real>> matrix;
    Chebyshev smoother;
    std::optional<Aggregates> aggregates;  // of an assembled level, if the cycle is renewable
    std::unique_ptr<Transfer<Real>> to_next;
    Buffer<Real> b, x, spare, work;
  };

  /// Returns the estimate of the largest eigenvalue.
  static double find_bounds(Level& level) {
    const Recipe& recipe = level.recipe;
    // The higher the degree, the faster the polynomial grows past its upper bound.
    const double largest = estimate_largest_eigenvalue(*level.matrix, 10 + recipe.degree);
    level.smoother = {recipe.degree, recipe.lower_bound * largest, upper_bound * largest};
    return largest;
  }

  void add_matrix_free_level() {
    const ElementSystem& system = matrix_->system();
    auto matrix = std::make_unique<MatrixFreeLevel<Real>>(*matrix_, scale_);
    matrix_free_ = matrix.get();
    Level finest{quadratic_recipe(system.worst_quality), std::move(matrix)};
    find_bounds(finest);
    LinearLevel::Corners corners = linear_->take_corners();
    finest.to_next =
        corner_transfer<Real>(system, std::move(corners.supports), corners.layout, std::move(corners.fixed));
    levels_.insert(levels_.begin(), std::move(finest));
    sizes_.insert(sizes_.begin(), system.total_size());
  }

  void add_assembled_levels(AssembledLevel assembled, Count coarse_size) {
    const auto entries = [&] { return comm_.sum(assembled.matrix.rows.values.size()); };
    const Count most_work = most_work_on_a_level * entries();
    Recipe recipe = linear_recipe;
    sizes_.push_back(assembled.total_size());
    for (Count all_visits = 1, last_size = coarse_size; assembled.total_size() > last_size;) {
      std::optional<Aggregates> aggregates = find_aggregates(assembled);
      ++aggregations_;
      if (!aggregates) break;
      Level& level = levels_.emplace_back(Level{recipe});
      assembled.matrix = fill_level(level, assembled.matrix, *aggregates);
      if (patterns_.keeps()) {
        level.aggregates = std::move(aggregates);
        last_size = coarse_size / renewable_shrinkage;
      }
      sizes_.push_back(assembled.total_size());
      recipe = aggregate_recipe;
      if (all_visits * recipe.visits * entries() > most_work) recipe.visits = 1;
      all_visits *= recipe.visits;
    }
    levels_.push_back({.recipe = {.visits = 1}});
    coarsest_inverse_ = invert_coarsest(assembled.matrix);
    coarsest_b_ = {device_, assembled.matrix.columns.owned() * assembled.matrix.rows.width};
    coarsest_x_ = {device_, coarsest_b_.size()};
  }

  /// Gives an assembled level its matrix, its bounds and its transfer, and returns the next level's matrix, Pᵀ A P.
  /// That product is the peak of memory, so the level's own matrix and aggregates that will not be kept make way for
  /// it.
  DistributedMatrix fill_level(Level& level, const DistributedMatrix& matrix, Aggregates& aggregates) {
    const Buffer<double> inverse = inverted_blocks(device_, diagonal_blocks(matrix.rows).data(), matrix.columns.owned(),
                                                   matrix.rows.width, nullptr);
    level.matrix = sparse_level<Real>(matrix, inverse, coarse_scale_);
    DistributedMatrix prolongator = smoothed_prolongator(matrix, aggregates, inverse, find_bounds(level), patterns_);
    if (!patterns_.keeps()) aggregates = {};
    level.matrix.reset();
    DistributedMatrix coarse = galerkin_product(matrix, prolongator, patterns_, galerkin_pieces(*matrix_, matrix));
    level.to_next = aggregate_transfer<Real>(prolongator);
    prolongator.rows = {};
    level.matrix = sparse_level<Real>(matrix, inverse, coarse_scale_);
    return coarse;
  }

  /// A level's ghosts are those of its matrix or those of the transfer to it, whichever is in use.
  void allocate_vectors() {
    Count room = 0;
    for (Level& level : levels_) {
      room = std::max(room, level.matrix ? level.matrix->room : coarsest_b_.size());
      level.b = {device_, room};
      level.x = {device_, room};
      if (!level.matrix) return;
      level.spare = {device_, room};
      level.work = {device_, room};
      room = level.to_next->room();
    }
  }

  /// Improves a level's x towards A⁻¹b. With `from_zero`, x is not read.
  // NOLINTNEXTLINE(misc-no-recursion): as deep as there are levels
  void cycle(std::size_t depth, bool from_zero) {
    Level& level = levels_[depth];
    if (!level.matrix) {
      Kernels::widen(device_, coarsest_b_.size(), 1, level.b.data(), coarsest_b_.data());
      coarsest_inverse_->apply(coarsest_b_.data(), coarsest_x_.data());
      Kernels::narrow(device_, coarsest_x_.size(), 1 / coarse_scale_, coarsest_x_.data(), level.x.data());
      return;
    }
    Level& next = levels_[depth + 1];
    level.smoother.smooth(*level.matrix, level.b.data(), level.x, level.spare, level.work.data(), from_zero);
    level.matrix->multiply(level.x.data(), level.work.data());
    level.to_next->restrict_residual(level.b.data(), level.work.data(), next.b.data());
    for (int visit = 0; visit < next.recipe.visits; ++visit) cycle(depth + 1, visit == 0);
    level.to_next->add_correction(next.x.data(), level.x.data());
    level.smoother.smooth(*level.matrix, level.b.data(), level.x, level.spare, level.work.data(), false);
  }

  const ConstrainedMatrix* matrix_;
  Device device_;
  Communicator comm_;
  double scale_;         // of the matrix as it is now
  double coarse_scale_;  // of the matrix that the assembled levels were made from
  PatternCache patterns_;
  int aggregations_ = 0;
  std::unique_ptr<LinearLevel> linear_;  // kept if the cycle is renewable
  std::vector<Level> levels_;
  MatrixFreeLevel<Real>* matrix_free_ = nullptr;  // the finest level's matrix, if that is quadratic
  std::vector<Global> sizes_;
  std::unique_ptr<Operator> coarsest_inverse_;
  Buffer<double> coarsest_b_, coarsest_x_;
};

}  // namespace

int quadratic_degree(double worst_quality) {
  return static_cast<int>(std::clamp(3 * std::pow(0.15 / worst_quality, 0.7), 3.0, 24.0));
}

std::unique_ptr<Multigrid> make_multigrid(const ConstrainedMatrix& matrix, const MultigridOptions& options) {
  const double scale = unit_scale(matrix);
  if (options.least == Precision::single && matrix.system().total_size() > options.coarse_size &&
      fits_single_precision(matrix, scale)) {
    return std::make_unique<Cycle<float>>(matrix, options, scale);
  }
  return std::make_unique<Cycle<double>>(matrix, options, scale);
}

}  // namespace tessera
