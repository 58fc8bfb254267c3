#include "solvers/eigen/shift_invert.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "kernels/algebra/vector_kernels.hpp"
#include "kernels/device/for_each.hpp"

namespace tessera {
namespace {

constexpr int most_in_one_search = 96, most_found_under_bound = 6;
/// A count is trusted if its shift is in a gap of this relative width. A cluster is followed only so far to find one.
constexpr double least_gap = 1e-5;
constexpr int most_of_cluster = 64;

}  // namespace

ShiftInvert::ShiftInvert(const Pencil& pencil, ShiftedFactor& factor, double lowest, double tolerance)
    : pencil_(&pencil),
      factor_(&factor),
      lanczos_(pencil, factor, tolerance),
      ceiling_(std::numeric_limits<double>::infinity()) {
  Buffer<double> rough(pencil.device, pencil.size), forces(pencil.device, pencil.size);
  pencil.randomise(0, rough.data());
  const auto size_under = [&](const Pencil::Map& map) {
    map(rough.data(), forces.data());
    return std::sqrt(
        pencil.comm.sum(sum_over(pencil.device, pencil.size, ProductSquareTerm{rough.data(), forces.data()})));
  };
  const double weight = size_under(pencil.weight);
  if (!(weight > 0) && pencil.is_mass) throw Error(Status::no_solution, "nothing that can move has any mass");
  typical_ = weight > 0 ? size_under(pencil.stiffness) / weight : 0;
  // A factor of `typical_` makes the stress about as large as the modulus. Far beyond it, compression is rounding.
  if (!pencil.is_mass) ceiling_ = 1e6 * typical_;

  if (!pencil.is_mass) start_under_all();
  start_under(0.999 * lowest);  // the bound itself may well be an eigenvalue
}

void ShiftInvert::start_under(double bound) {
  skipped_ = 0;
  if (bound > (pencil_->is_free ? 1e-12 * typical_ : 0) && !is_singular_) {
    const Census start = census_at(bound);
    // Just above a free body's rigid motions, they would swamp the search. So they are found too, as any few are.
    if (start.count == 0 || start.count > pencil_->rigid_motions + most_found_under_bound) {
      proven_ = start.shift;
      skipped_ = start.count;
      return;
    }
    hidden_ = start.count;
  }
  proven_ = 0;
  if (pencil_->is_mass) start_under_all();
}

void ShiftInvert::start_under_all() {
  for (proven_ = pencil_->is_free ? -1e-10 * typical_ : 0;; proven_ = std::min(30 * proven_, -1e-10 * typical_)) {
    const Pivots pivots = factor_->shift_to(proven_);
    if (pivots.negative + pivots.zero == 0) return;
    if (!pencil_->is_mass && pivots.zero == 0)
      throw Error(Status::no_solution, "the prestress alone buckles the model. Lower it");
    is_singular_ = !pencil_->is_mass || proven_ < -typical_;
    if (is_singular_) return;
  }
}

ShiftInvert::Census ShiftInvert::census_at(double shift) {
  Pivots pivots = factor_->shift_to(shift);
  for (int nudge = 1; pivots.zero > 0 && nudge <= 4; ++nudge) {
    shift -= nudge * least_gap / 30 * std::abs(shift);
    pivots = factor_->shift_to(shift);
  }
  return {shift, static_cast<int>(pivots.negative) - skipped_};
}

std::optional<int> ShiftInvert::count_under(double value) {
  if (is_singular_) return std::nullopt;
  return census_at(std::min(value, ceiling_)).count + skipped_;
}

void ShiftInvert::probe(double shift) {
  const Census census = census_at(shift);
  if (census.count > found_under(census.shift)) {
    unmet_ = census;
  } else {
    proven_ = shift >= ceiling_ ? ceiling_ : census.shift;
    proven_count_ = std::max(proven_count_, found_under(proven_));
  }
}

std::vector<double> ShiftInvert::sorted_values() const {
  std::vector<double> values;
  for (const BlockLanczos::Pair& pair : lanczos_.pairs()) values.push_back(pair.value);
  std::ranges::sort(values);
  return values;
}

int ShiftInvert::found_under(double shift) const {
  return static_cast<int>(
      std::ranges::count_if(lanczos_.pairs(), [&](const BlockLanczos::Pair& pair) { return pair.value < shift; }));
}

std::optional<Eigenpairs> ShiftInvert::find(PairCount count, Reporter& reporter) {
  for (int retries = 0; !extend_to(count.wanted + hidden_, reporter); ++retries) {
    if (retries == 2 || !move_start()) return std::nullopt;
  }
  if (proven_count_ < count.least && skipped() == 0) throw too_few_pairs(*pencil_, proven_count_, count.wanted);
  return lowest_pairs(std::clamp(proven_count_ - hidden_, 0, count.wanted));
}

bool ShiftInvert::move_start() {
  if (is_singular_ || !lanczos_.pairs().empty() || unmet_ || proven_ == 0 || (proven_ > 0 && hidden_ > 0)) return false;
  if (proven_ > 0) {
    start_under(0.98 * proven_);
  } else {
    proven_ *= 1000;
  }
  return true;
}

bool ShiftInvert::extend_to(int wanted, Reporter& reporter) {
  constexpr int most_fruitless = 16;
  if (is_singular_) return false;
  using End = BlockLanczos::End;
  for (int fruitless = 0, beyond = 0; proven_count_ < wanted && proven_ < ceiling_;) {
    const int found = static_cast<int>(lanczos_.pairs().size());
    reporter.progress(std::min(1.0, static_cast<double>(found) / wanted), fmt::format("{} modes", found));
    const int goal = std::min(wanted, proven_count_ + most_in_one_search);
    const int missing = unmet_ ? unmet_->count - found_under(unmet_->shift) : most_in_one_search;
    const bool is_filling = unmet_ && missing <= goal - proven_count_ + most_of_cluster;
    const auto [end, next] = lanczos_.search(
        proven_, std::clamp(is_filling ? missing : goal + beyond - found, 1, most_in_one_search), ceiling_);
    fruitless = std::ssize(lanczos_.pairs()) > found ? 0 : fruitless + 1;
    if (end == End::inexact || (end == End::exhausted && unmet_) || fruitless > most_fruitless) return false;
    if (unmet_ && found_under(unmet_->shift) >= unmet_->count) {
      proven_ = unmet_->shift;
      unmet_.reset();
      proven_count_ = found_under(proven_);
    } else if (end == End::exhausted) {
      proven_ = ceiling_;
      proven_count_ = found;
    } else if (end == End::slow) {
      approach(next);
    } else if (end == End::found && !is_filling) {
      beyond = prove(goal, next) ? 0 : beyond + sides_at_once;
    }
  }
  return true;
}

bool ShiftInvert::prove(int wanted, double next) {
  std::vector<double> values = sorted_values();
  if (std::ssize(values) < wanted) return true;
  const double last = values[wanted - 1];
  std::erase_if(values, [&](double value) { return value > std::max(next, last); });
  values.push_back(std::min(next, values.back() + 2 * (values.back() - proven_)));
  double best_width = 0, best_shift = 0;
  for (std::size_t k = wanted; k < values.size() && best_width < 1000 * least_gap; ++k) {
    const double width = (values[k] - values[k - 1]) / (std::abs(values[k]) + 1e-10 * typical_);
    if (width > best_width) std::tie(best_width, best_shift) = std::pair(width, (values[k - 1] + values[k]) / 2);
  }
  if (best_width >= least_gap) {
    probe(std::min(best_shift, ceiling_));
    return true;
  }
  if (std::ssize(values) < wanted + most_of_cluster) return false;
  // Any of so many equal ones will do, provided that none is missed under them.
  const double under_cluster = last - least_gap * (std::abs(last) + 1e-10 * typical_);
  if (under_cluster > proven_) probe(under_cluster);
  if (proven_ >= under_cluster - least_gap * std::abs(under_cluster)) proven_count_ = wanted;
  return true;
}

void ShiftInvert::approach(double next) {
  const std::vector<double> values = sorted_values();
  const double reach = std::min(next, unmet_ ? unmet_->shift : ceiling_);
  double base = proven_;
  for (const double value : values) base = value < reach ? std::max(base, value) : base;
  // Where tension rules, the search sees little of the positive factors, so counts alone close in on the first.
  const double nearest = std::max(base, 1 / lanczos_.largest_theta());
  if (!pencil_->is_mass && base == proven_ && (!unmet_ || unmet_->shift > 4 * nearest)) {
    if (!unmet_) probe(ceiling_);
    while (unmet_ && unmet_->shift > 2 * std::max(proven_, nearest))
      probe(std::sqrt(unmet_->shift * std::max(proven_, nearest)));
    return;
  }
  if (!std::isfinite(reach)) return;
  const double shift = base + (reach == next ? 0.9 : 0.5) * (reach - base);
  if (shift > proven_) probe(shift);
}

Eigenpairs ShiftInvert::lowest_pairs(int count) const {
  const std::vector<BlockLanczos::Pair>& pairs = lanczos_.pairs();
  std::vector<int> order(pairs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int k) { return pairs[k].value; });
  order.erase(order.begin(), order.begin() + std::min<Count>(hidden_, std::ssize(order)));
  Eigenpairs lowest{.skipped = skipped()};
  pencil_->comm.together([&] { lowest.vectors = {pencil_->device, count * pencil_->size}; });
  for (Count k = 0; k < count; ++k) {
    const auto [value, residual] = pairs[order[k]];
    lowest.values.push_back(value);
    lowest.residuals.push_back(residual);
    for_each(pencil_->device, pencil_->size,
             Combine{lowest.vectors.data() + k * pencil_->size, pencil_->is_mass ? 1 : std::sqrt(value),
                     lanczos_.vector(order[k])});
  }
  return lowest;
}

}  // namespace tessera
