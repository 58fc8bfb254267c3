#include "solvers/eigen/lobpcg.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

#include "kernels/algebra/vector_kernels.hpp"
#include "kernels/device/for_each.hpp"
#include "solvers/eigen/spectrum.hpp"
#include "solvers/petsc/option_text.hpp"

namespace tessera {
namespace {

/// It gives up after `patience` iterations in which the largest residual has not halved.
constexpr int patience = 300, refresh_interval = 20;
/// Beside the largest μ, a smaller one is lost in rounding.
constexpr double least_mu = 1e-13;

/// The basis is the iterates X, then the last steps P, then the new directions. K and W times it are kept beside it.
class Lobpcg {
 public:
  Lobpcg(const Pencil& pencil, Operator& preconditioner, PairCount count, double tolerance)
      : pencil_(pencil),
        preconditioner_(&preconditioner),
        n_(pencil.size),
        wanted_(count.wanted),
        least_(count.least),
        tolerance_(tolerance),
        iterates_(wanted_ + std::max(4, wanted_ / 4)) {
    pencil.comm.together([&] {
      for (Buffer<double>* block : {&basis_, &stiff_, &weighted_}) *block = {pencil.device, 3 * n_ * iterates_};
      spare_ = {pencil.device, 2 * n_ * iterates_};
    });
  }

  Eigenpairs run(const Outlook& outlook, int& iterations, Reporter& reporter) {
    start();
    IterationForecast forecast(outlook);
    bool is_fresh = false;
    double mark = std::numeric_limits<double>::infinity();
    for (int iteration = 0, deadline = patience; iteration <= deadline; ++iteration, ++iterations) {
      const int before = columns_;
      add_directions();
      const double worst = *std::max_element(residuals_.begin(), residuals_.begin() + wanted_);
      reporter.progress(std::clamp(std::log(worst) / std::log(tolerance_), 0.0, 1.0),
                        fmt::format("iteration {}, residual {:.1e}", iteration, worst));
      if (worst <= tolerance_ && is_fresh) return result();
      if (worst < mark / 2) std::tie(mark, deadline) = std::pair(worst, iteration + patience);
      unconverged_ = worst;
      if (forecast.should_give_up(worst / tolerance_, columns_ - before)) break;
      if (iteration >= (pencil_.is_mass ? 30 : 150) && found() < wanted_) {
        if (found() < least_) break;
        wanted_ = found();
      }
      is_fresh = worst <= tolerance_ || iteration % refresh_interval == refresh_interval - 1;
      if (worst > tolerance_) {
        orthogonalise(before);
        multiply(before, columns_);
        project();
      }
      if (is_fresh) refresh(worst <= tolerance_);
    }
    throw failure();
  }

 private:
  [[nodiscard]] double* column(Buffer<double>& block, Count j) const { return block.data() + j * n_; }
  /// The iterates whose μ is clearly positive.
  [[nodiscard]] int found() const {
    return static_cast<int>(std::ranges::count_if(mu_, [&](double mu) { return mu > least_mu * largest_mu_; }));
  }

  void start() {
    columns_ = iterates_;
    for (int j = 0; j < iterates_; ++j) pencil_.randomise(j, column(basis_, j));
    multiply(0, columns_);
    if (pencil_.is_mass) {
      const double mass = pencil_.dot(basis_.data(), weighted_.data());
      if (!(mass > 0)) throw Error(Status::no_solution, "nothing that can move has any mass");
      typical_ = std::abs(pencil_.dot(basis_.data(), stiff_.data())) / mass;
    }
    shift_ = pencil_.is_free ? 1e-7 * typical_ : 0;
    residuals_.assign(iterates_, 1);
    project();
  }

  void multiply(int first, int last) {
    for (int j = first; j < last; ++j) {
      pencil_.stiffness(column(basis_, j), column(stiff_, j));
      pencil_.weight(column(basis_, j), column(weighted_, j));
    }
  }

  /// Products that are updated with the basis gather rounding, and so do pairs that were left alone.
  void refresh(bool is_final) {
    if (is_final) columns_ = iterates_;
    multiply(0, columns_);
    if (is_final) project();
    residuals_.assign(iterates_, 1);
  }

  /// Appends the preconditioned residual of each iterate that has not converged.
  void add_directions() {
    // Rounding leaves a rigid motion an eigenvalue of its own, which no tolerance can be relative to.
    const double least_scale = (pencil_.is_free ? 1e-9 : 1e-14) * typical_;
    for (int j = 0; j < iterates_; ++j) {
      if (residuals_[j] <= tolerance_) continue;
      const double mu = mu_[j];
      double *r = spare_.data(), *direction = column(basis_, columns_);
      for_each(
          pencil_.device, n_,
          Combine{r, 1 / largest_mu_ * (1 - mu * shift_), column(weighted_, j), -mu / largest_mu_, column(stiff_, j)});
      preconditioner_->apply(r, direction);
      const double energy = std::abs(pencil_.dot(r, direction)),
                   scale = std::max(std::abs(1 - mu * shift_), mu * least_scale);
      residuals_[j] = j < found() ? std::sqrt(energy / scale) * largest_mu_ / mu : 1;
      if (residuals_[j] > tolerance_ && energy > 0) ++columns_;
    }
  }

  /// Takes out of the new directions what the orthonormal columns before them hold.
  void orthogonalise(int first) {
    const int count = columns_ - first;
    DenseMatrix amounts = pencil_.products(column(basis_, first), count, stiff_.data(), first);
    const DenseMatrix shifted =
        shift_ != 0 ? pencil_.products(column(basis_, first), count, weighted_.data(), first) : amounts;
    for (int k = 0; k < count * first; ++k)
      amounts(k / first, k % first) = -amounts(k / first, k % first) - shift_ * shifted(k / first, k % first);
    pencil_.combine(basis_.data(), amounts, 1, column(basis_, first));
  }

  /// Rayleigh-Ritz. The best combinations become the iterates, and the rest of the old ones the steps.
  void project() {
    const DenseMatrix of_stiffness = pencil_.products(basis_.data(), columns_, stiff_.data(), columns_),
                      of_weight = pencil_.products(basis_.data(), columns_, weighted_.data(), columns_);
    DenseMatrix gram(columns_, columns_), weights = gram;
    std::optional<DenseMatrix> rows;
    for (;; shift_ = std::max(10 * shift_, 1e-12 * typical_)) {
      for (int k = 0; k < columns_ * columns_; ++k) {
        const int i = k / columns_, j = k % columns_;
        weights(i, j) = (of_weight(i, j) + of_weight(j, i)) / 2;
        gram(i, j) = (of_stiffness(i, j) + of_stiffness(j, i)) / 2 + shift_ * weights(i, j);
      }
      rows = pencil_.orthonormal_rows(gram);
      if (rows) break;
      if (shift_ < typical_) continue;
      throw Error(Status::no_solution,
                  pencil_.is_free
                      ? "a free motion has no mass, or a prestress buckles the model. Hold that motion, or give it mass"
                      : "the prestress alone buckles the model. Lower it");
    }
    const Spectrum spectrum = spectrum_of(pencil_.comm, *rows * weights * transposed(*rows));
    const DenseMatrix ritz = spectrum.vectors * *rows;
    if (ritz.rows() < least_) {
      throw Error(Status::no_solution,
                  fmt::format("the model has only {} free unknowns, so it has no {} modes", ritz.rows(), wanted_));
    }
    iterates_ = std::min(iterates_, ritz.rows());
    wanted_ = std::min(wanted_, iterates_);
    residuals_.resize(iterates_);
    mu_.assign(spectrum.values.begin(), spectrum.values.begin() + iterates_);
    largest_mu_ = std::max({largest_mu_, spectrum.values.front(), -spectrum.values.back()});
    if (largest_mu_ == 0) throw failure();
    move_to(ritz, steps_from(rows_of(ritz, iterates_, ritz.rows() - iterates_), gram));
  }

  /// The parts of the old, unconverged iterates that lie in the other Ritz vectors (Hetmaniuk and Lehoucq, 2006).
  [[nodiscard]] DenseMatrix steps_from(const DenseMatrix& others, const DenseMatrix& gram) const {
    const auto active = static_cast<int>(std::ranges::count_if(residuals_, [&](double r) { return r > tolerance_; }));
    DenseMatrix old(active, columns_);
    for (int j = 0, row = 0; j < iterates_; ++j) {
      if (residuals_[j] <= tolerance_) continue;
      for (int k = 0; k < columns_; ++k) old(row, k) = gram(j, k);
      ++row;
    }
    const DenseMatrix parts = old * transposed(others);
    return pencil_.orthonormal_rows(parts * transposed(parts)).value_or(DenseMatrix(0, active)) * parts * others;
  }

  void move_to(const DenseMatrix& ritz, const DenseMatrix& steps) {
    DenseMatrix amounts(iterates_ + steps.rows(), columns_);
    for (int i = 0; i < amounts.rows(); ++i) {
      for (int j = 0; j < columns_; ++j) amounts(i, j) = i < iterates_ ? ritz(i, j) : steps(i - iterates_, j);
    }
    columns_ = amounts.rows();
    for (Buffer<double>* block : {&basis_, &stiff_, &weighted_}) {
      pencil_.combine(block->data(), amounts, 0, spare_.data());
      pencil_.device.copy(block->data(), spare_.data(), columns_ * n_ * sizeof(double));
    }
  }

  Eigenpairs result() {
    Eigenpairs pairs{.residuals = {residuals_.begin(), residuals_.begin() + wanted_},
                     .vectors = {pencil_.device, n_ * wanted_},
                     .complete_up_to = pencil_.is_mass ? 1 / (least_mu * largest_mu_) - shift_ : 0};
    for (int j = 0; j < wanted_; ++j) {
      pairs.values.push_back(1 / mu_[j] - shift_);
      for_each(pencil_.device, n_, Combine{column(pairs.vectors, j), 1 / std::sqrt(mu_[j]), column(basis_, j)});
    }
    return pairs;
  }

  [[nodiscard]] Error failure() const {
    if (found() < wanted_) return too_few_pairs(pencil_, found(), wanted_);
    return {Status::no_solution,
            fmt::format("the modes did not converge: a residual stalled at {:.1e}, against "
                        "{:.1e}. Try {}, or a larger {}",
                        unconverged_, tolerance_, option_text("solver", "direct"), option_text("rtol"))};
  }

  const Pencil& pencil_;
  Operator* preconditioner_;
  Count n_;
  int wanted_, least_;
  double tolerance_;
  int iterates_;  // more than are wanted, so that the last of those converge fast and a cluster is not cut
  int columns_ = 0;
  double typical_ = 0;      // the Rayleigh quotient of a rough vector, if W is a mass
  double unconverged_ = 1;  // the largest residual of a wanted pair
  double shift_ = 0, largest_mu_ = 0;
  std::vector<double> mu_, residuals_;
  Buffer<double> basis_, stiff_, weighted_, spare_;
};

}  // namespace

Eigenpairs lowest_eigenpairs(const Pencil& pencil, Operator& preconditioner, PairCount count, double tolerance,
                             const Outlook& outlook, int& iterations, Reporter& reporter) {
  return Lobpcg(pencil, preconditioner, count, tolerance).run(outlook, iterations, reporter);
}

}  // namespace tessera
