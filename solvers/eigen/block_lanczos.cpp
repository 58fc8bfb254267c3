#include "solvers/eigen/block_lanczos.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/algebra/vector_kernels.hpp"
#include "kernels/device/for_each.hpp"
#include "solvers/eigen/spectrum.hpp"

namespace tessera {
namespace {

constexpr int block_size = sides_at_once;
/// Beside a θ that is so many times as large, rounding spoils the others.
constexpr double dwarfing_ratio = 1e4;

}  // namespace

struct BlockLanczos::RitzPairs {
  /// `projection` has the lower triangle. `gram` is that of the next block, before it is normalised.
  RitzPairs(const Communicator& comm, const DenseMatrix& projection, int size, const DenseMatrix& gram) {
    DenseMatrix whole(size, size);
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j <= i; ++j) whole(i, j) = whole(j, i) = projection(i, j);
    }
    spectrum = spectrum_of(comm, whole);
    const int last = size - gram.rows();
    for (int k = 0; k < size; ++k) {
      double square = 0;
      for (int i = 0; i < gram.rows(); ++i) {
        for (int j = 0; j < gram.rows(); ++j)
          square += spectrum.vectors(k, last + i) * gram(i, j) * spectrum.vectors(k, last + j);
      }
      residuals.push_back(std::sqrt(std::abs(square)));
    }
  }

  [[nodiscard]] int size() const { return static_cast<int>(residuals.size()); }
  [[nodiscard]] double theta(int k) const { return k < size() ? spectrum.values[k] : 0; }
  /// How many of the largest have converged, among those over `least`.
  [[nodiscard]] int converged(double tolerance, double least) const {
    int count = 0;
    while (theta(count) > least && residuals[count] <= tolerance * theta(count)) ++count;
    return count;
  }

  Spectrum spectrum;
  std::vector<double> residuals;
};

BlockLanczos::BlockLanczos(const Pencil& pencil, ShiftedFactor& factor, double tolerance)
    : pencil_(&pencil), factor_(&factor), tolerance_(tolerance) {
  pencil.comm.together([&] {
    block_ = {pencil.device, block_size * pencil.size};
    spare_ = {pencil.device, pencil.size};
  });
}

BlockLanczos::Outcome BlockLanczos::search(double shift, int count, double ceiling) {
  const int locked = static_cast<int>(pairs_.size()), most = 3 * count + 10 * block_size;
  reserve(locked + most + 2 * block_size);
  factor_->shift_to(shift);
  if (std::exchange(shift_, shift) != shift) refinements_.reset();
  for (int j = 0; j < block_size; ++j) pencil_->randomise(seeds_++, column(basis_, locked + j));
  const auto gram_of = [&](int first, int width) {
    multiply_metric(first, width);
    return pencil_->products(column(basis_, first), width, column(weighted_, first), width);
  };
  project_out(column(basis_, locked), block_size, locked);
  int width = normalise(locked, block_size, gram_of(locked, block_size));
  if (width == 0) return {End::exhausted};

  DenseMatrix projection(most + block_size, most + block_size);
  for (int size = 0, next_look = block_size;;) {
    if (!apply_operator(locked + size, width)) return {End::inexact};
    size += width;
    const DenseMatrix amounts = project_out(column(basis_, locked + size), width, locked + size),
                      gram = gram_of(locked + size, width);
    for (int i = 0; i < width; ++i) {
      for (int j = 0; j < size; ++j) projection(size - width + i, j) = amounts(i, locked + j);
    }
    width = normalise(locked + size, width, gram);
    if (width > 0 && size < std::min(next_look, most)) continue;
    next_look = size + size / 8;

    const RitzPairs ritz(pencil_->comm, projection, size, width > 0 ? gram : DenseMatrix());
    largest_theta_ = std::max(ritz.theta(0), -ritz.spectrum.values.back());
    const std::optional<Outcome> outcome = conclude(ritz, count, ceiling, width == 0, size >= most);
    if (outcome) return *outcome;
  }
}

std::optional<BlockLanczos::Outcome> BlockLanczos::conclude(const RitzPairs& ritz, int count, double ceiling,
                                                            bool is_invariant, bool is_full) {
  // The shift is all but on an eigenvalue under it, which no search would take out.
  if (-ritz.spectrum.values.back() * std::abs(shift_) > 1e9) return Outcome{End::inexact};
  const double least = std::max(1 / (ceiling - shift_), 1e-14 * largest_theta_);
  const int converged = ritz.converged(tolerance_ / 10, least);
  const auto is_dwarfed = [&](int k) { return std::abs(ritz.theta(k)) * dwarfing_ratio < ritz.theta(0); };
  int large = converged;
  while (large > 0 && is_dwarfed(large - 1)) --large;
  const bool is_cut = large > 0 && large < ritz.size() && is_dwarfed(large);
  // A count needs a gap after the last pair, and a new search for the rest of a cluster would start from nothing.
  const bool ends_in_gap = converged > 0 && converged < ritz.size() &&
                           ritz.theta(converged) + ritz.residuals[converged] < 0.999 * ritz.theta(converged - 1);
  if (!is_cut && (converged < count || !ends_in_gap) && !is_invariant && !is_full) return std::nullopt;
  if (is_cut) refinements_.reset();  // the others may need fewer

  const int kept = keep(ritz, is_cut ? large : converged);
  if (converged > 0 && kept == 0) return Outcome{End::inexact};
  Outcome outcome{End::slow};
  if (is_cut || kept < converged || (is_invariant && kept > 0)) outcome.end = End::cut_short;
  if (kept >= count) outcome.end = End::found;
  if (ritz.theta(kept) > least) outcome.next = shift_ + 1 / (ritz.theta(kept) + ritz.residuals[kept]);
  return outcome;
}

void BlockLanczos::reserve(int columns) {
  if (columns <= capacity_) return;
  capacity_ = columns;
  pencil_->comm.together([&] {
    for (Buffer<double>* vectors : {&basis_, &weighted_}) {
      Buffer<double> larger(pencil_->device, columns * pencil_->size);
      pencil_->device.transfer(larger.data(), vectors->data(), pairs_.size() * pencil_->size * sizeof(double));
      *vectors = std::move(larger);
    }
  });
}

void BlockLanczos::multiply_metric(int first, int count) {
  for (int j = first; j < first + count; ++j)
    (pencil_->is_mass ? pencil_->weight : pencil_->stiffness)(column(basis_, j), column(weighted_, j));
}

void BlockLanczos::multiply_shifted(const double* x, double shift, double* forces) {
  pencil_->stiffness(x, forces);
  if (shift == 0) return;
  pencil_->weight(x, spare_.data());
  for_each(pencil_->device, pencil_->size, Combine{forces, 1, forces, -shift, spare_.data()});
}

// The rounding in an assembled matrix can bend a thin part by percents, and a factor without pivoting adds to that. So
// the first solve at each shift is refined until that shows how many refinements the others need.
bool BlockLanczos::apply_operator(int first, int count) {
  constexpr int most_refinements = 12;
  const Device device = pencil_->device;
  const Count size = count * pencil_->size;
  double *solution = column(basis_, first + count), *load = column(weighted_, first + count);
  if (pencil_->is_mass) device.copy(load, column(weighted_, first), size * sizeof(double));
  for (int j = 0; j < count && !pencil_->is_mass; ++j)
    pencil_->weight(column(basis_, first + j), load + j * pencil_->size);
  device.copy(solution, load, size * sizeof(double));
  factor_->solve(solution, count);
  ++steps_;
  const auto norm = [&](const double* x) {
    return std::sqrt(pencil_->comm.sum(sum_over(device, size, DotTerm{x, x})));
  };
  double last_change = 1;
  for (int round = 0; round < refinements_.value_or(most_refinements); ++round) {
    for (int j = 0; j < count; ++j) multiply_shifted(solution + j * pencil_->size, shift_, column(block_, j));
    for_each(device, size, Combine{block_.data(), 1, load, -1, block_.data()});
    factor_->solve(block_.data(), count);
    for_each(device, size, Combine{solution, 1, solution, 1, block_.data()});
    if (refinements_) continue;
    // Where the corrections stop shrinking they are the products' own rounding, and keep() will judge what that leaves.
    const double change = norm(block_.data()) / norm(solution);
    if (change <= tolerance_ / 30 || (change < 1e-2 && change > 0.7 * last_change)) refinements_ = round;
    last_change = change;
  }
  return refinements_.has_value();
}

DenseMatrix BlockLanczos::project_out(double* block, int count, int columns) {
  if (columns == 0) return {count, 0};
  DenseMatrix amounts = pencil_->products(block, count, weighted_.data(), columns);
  pencil_->combine(basis_.data(), amounts, 1, block, -1);
  return amounts;
}

int BlockLanczos::normalise(int first, int count, const DenseMatrix& gram) {
  const auto transform = [&](const DenseMatrix& rows) {
    for (Buffer<double>* vectors : {&basis_, &weighted_}) {
      pencil_->combine(column(*vectors, first), rows, 0, block_.data());
      pencil_->device.copy(column(*vectors, first), block_.data(), rows.rows() * pencil_->size * sizeof(double));
    }
    return rows.rows();
  };
  count = transform(pencil_->orthonormal_rows(gram).value_or(DenseMatrix(0, count)));
  if (count == 0) return 0;
  // That has magnified the rounding of the projection. What a second one shrinks much was nothing but rounding.
  const DenseMatrix amounts = project_out(column(basis_, first), count, first);
  if (first > 0) pencil_->combine(weighted_.data(), amounts, 1, column(weighted_, first), -1);
  const Spectrum left =
      spectrum_of(pencil_->comm, pencil_->products(column(basis_, first), count, column(weighted_, first), count));
  DenseMatrix rows =
      rows_of(left.vectors, 0,
              static_cast<int>(std::ranges::count_if(left.values, [](double square) { return square > 1e-3; })));
  for (int k = 0; k < rows.rows() * count; ++k) rows(k / count, k % count) /= std::sqrt(left.values[k / count]);
  return transform(rows);
}

// A Ritz vector x may hold rough parts that the inner product hardly sees. With r = K x - λ W x, the step to
// x - (K - σ W)⁻¹ r is one of inverse iteration, which removes them.
int BlockLanczos::keep(const RitzPairs& ritz, int count) {
  constexpr int most_steps = 3;
  const Device device = pencil_->device;
  const Count n = pencil_->size;
  const int locked = static_cast<int>(pairs_.size());
  if (count == 0) return 0;
  pencil_->combine(column(basis_, locked), rows_of(ritz.spectrum.vectors, 0, count), 0, column(weighted_, locked));
  device.copy(column(basis_, locked), column(weighted_, locked), count * n * sizeof(double));
  for (int first = locked; first < locked + count; first += block_size) {
    const int width = std::min(block_size, locked + count - first);
    std::vector<Pair> found(width);
    std::vector<double> weights(width);
    const auto has_failed = [&](const Pair& pair) { return !(pair.residual <= tolerance_); };
    for (int step = 0; step == 0 || (step <= most_steps && std::ranges::any_of(found, has_failed)); ++step) {
      if (step > 0)
        for_each(device, width * n, Combine{column(basis_, first), 1, column(basis_, first), -1, block_.data()});
      for (int j = 0; j < width; ++j) {
        double *x = column(basis_, first + j), *r = column(weighted_, first + j);
        pencil_->stiffness(x, r);
        pencil_->weight(x, spare_.data());
        weights[j] = pencil_->dot(x, spare_.data());
        found[j].value = pencil_->dot(x, r) / weights[j];
        for_each(device, n, Combine{r, 1, r, -found[j].value, spare_.data()});
      }
      device.copy(block_.data(), column(weighted_, first), width * n * sizeof(double));
      factor_->solve(block_.data(), width);
      project_out(block_.data(), width, first);  // that much is the error of the earlier pairs, and no step mends it
      for (int j = 0; j < width; ++j) {
        const double scale = weights[j] * std::max(std::abs(found[j].value), std::abs(found[j].value - shift_));
        found[j].residual = std::sqrt(std::abs(pencil_->dot(column(weighted_, first + j), column(block_, j)) / scale));
      }
    }
    multiply_metric(first, width);
    for (int j = 0; j < width; ++j) {
      if (has_failed(found[j])) return first + j - locked;
      const double length = std::sqrt(pencil_->dot(column(basis_, first + j), column(weighted_, first + j)));
      for (double* x : {column(basis_, first + j), column(weighted_, first + j)})
        for_each(device, n, Combine{x, 1 / length, x});
      pairs_.push_back(found[j]);
    }
  }
  return count;
}

}  // namespace tessera
