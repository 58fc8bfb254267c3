// On diagonal pencils, whose eigenvalues are given.
#include "solvers/eigen/shift_invert.hpp"

#include <cmath>
#include <numeric>

#include "tests/support/testing.hpp"

namespace tessera {
namespace {

/// K = diag(λ w) and W = diag(w). The factor is that of a stiffness which is off by up to `rounding`.
class DiagonalPencil final : public ShiftedFactor {
 public:
  explicit DiagonalPencil(std::vector<double> eigenvalues, bool is_mass = true, double rounding = 0)
      : values_(std::move(eigenvalues)), noise_(random_values(std::ssize(values_), 7)), rounding_(rounding) {
    pencil = {
        .comm = Communicator(), .device = Device(), .size = std::ssize(values_), .is_mass = is_mass, .is_free = false};
    pencil.stiffness = [this](const double* x, double* y) {
      for (Count i = 0; i < pencil.size; ++i) y[i] = values_[i] * weight(i) * x[i];
    };
    pencil.weight = [this](const double* x, double* y) {
      for (Count i = 0; i < pencil.size; ++i) y[i] = weight(i) * x[i];
    };
    pencil.randomise = [this](int seed, double* x) {
      std::ranges::copy(random_values(pencil.size, seed + 11), x);
      if (seed < sides_at_once && hidden >= 0) x[hidden] = 0;
    };
  }

  Pivots shift_to(double shift) override {
    factorisations += std::exchange(shift_, shift) != shift ? 1 : 0;
    Pivots pivots;
    for (Count i = 0; i < pencil.size; ++i) pivots.negative += pivot(i) < 0 ? 1 : 0;
    return pivots;
  }
  void solve(double* block, int count) override {
    for (Count k = 0; k < count * pencil.size; ++k) block[k] /= pivot(k % pencil.size);
  }

  /// It must give the lowest positive eigenvalues from `lowest` on, or with a mass, those of any sign.
  void expect_finds(int count, double lowest = 0, double tolerance = 1e-9) {
    std::vector<double> exact = values_;
    std::erase_if(exact, [&](double value) { return !pencil.is_mass && value < 0; });
    std::ranges::sort(exact);
    Reporter silent;
    const Eigenpairs pairs =
        ShiftInvert(pencil, *this, lowest, 1e-5).find({count, count}, silent).value_or(Eigenpairs());
    ASSERT_EQ(std::ssize(pairs.values), count);
    EXPECT_EQ(pairs.skipped, lowest > 0 ? std::ranges::lower_bound(exact, 0.999 * lowest) - exact.begin() : 0);
    std::vector<double> weighted(pencil.size);
    for (int k = 0; k < count; ++k) {
      EXPECT_NEAR(pairs.values[k], exact[pairs.skipped + k], tolerance * std::abs(exact[pairs.skipped + k])) << k;
      pencil.weight(pairs.vectors.data() + k * pencil.size, weighted.data());
      for (int other = 0; other <= k; ++other)
        ASSERT_NEAR(pencil.dot(pairs.vectors.data() + other * pencil.size, weighted.data()), other == k ? 1 : 0, 1e-5);
    }
  }

  Pencil pencil;
  Count hidden = -1;  ///< a mode that the first random vectors lack
  int factorisations = 0;

 private:
  [[nodiscard]] double weight(Count i) const { return (pencil.is_mass || values_[i] > 0 ? 1 : -1) * (2 + noise_[i]); }
  [[nodiscard]] double pivot(Count i) const { return (values_[i] * (1 + rounding_ * noise_[i]) - shift_) * weight(i); }

  std::vector<double> values_, noise_;
  double rounding_, shift_ = std::nan("");
};

std::vector<double> squares(int count, double factor = 1) {
  std::vector<double> values(count);
  for (int k = 0; k < count; ++k) values[k] = factor * (k + 1) * (k + 1);
  return values;
}

std::vector<double> joined(std::vector<double> first, const std::vector<double>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

TEST(ShiftAndInvert, NeedsOneFactorToSearchAndOneToCount) {
  DiagonalPencil plain(squares(900));
  plain.expect_finds(10);
  EXPECT_EQ(plain.factorisations, 2);
}

TEST(ShiftAndInvert, FindsAModeThatItsSearchCouldNotSee) {
  for (const Count hidden : {0, 4, 9}) {
    DiagonalPencil pencil(squares(900));
    pencil.hidden = hidden;
    pencil.expect_finds(10);
  }
}

TEST(ShiftAndInvert, FindsManyInSlicesAndAllOfFew) {
  DiagonalPencil(squares(900)).expect_finds(250);
  for (const int size : {1, 5, 8, 19}) DiagonalPencil(squares(size)).expect_finds(size);
}

TEST(ShiftAndInvert, CountsThoseUnderABound) {
  for (const double lowest : {0.5, 20.0, 250'000.0, 251'000.0}) DiagonalPencil(squares(900)).expect_finds(6, lowest);
}

TEST(ShiftAndInvert, MovesItsFirstShiftOffAnEigenvalue) {
  DiagonalPencil pencil(squares(900));
  Reporter silent;
  const Eigenpairs pairs =
      ShiftInvert(pencil.pencil, pencil, 400 * (1 + 1e-14) / 0.999, 1e-5).find({3, 3}, silent).value_or(Eigenpairs());
  EXPECT_EQ(pairs.skipped, 19);
  EXPECT_LT(relative_difference(pairs.values, {400, 441, 484}), 1e-10);
}

TEST(ShiftAndInvert, FindsEqualAndCloseEigenvalues) {
  for (const int equal : {12, 30, 300}) {
    for (const int count : {3, 14, 35}) {
      SCOPED_TRACE(std::to_string(equal) + " equal, " + std::to_string(count) + " wanted");
      DiagonalPencil(joined(std::vector<double>(equal, 4), squares(500))).expect_finds(count);
    }
  }
  for (const double spacing : {1e-3, 1e-5, 1e-7}) {
    SCOPED_TRACE(spacing);
    std::vector<double> cluster(400);
    for (int k = 0; k < std::ssize(cluster); ++k) cluster[k] = 1 + spacing * k;
    DiagonalPencil pencil(joined(cluster, squares(500, 2)));
    pencil.expect_finds(5);
    pencil.expect_finds(150, 0, 1e-8);  // the default of --rtol; so many are found from afar, and mix a little
  }
}

TEST(ShiftAndInvert, FindsUnstableModesAndThoseOfVeryDifferentSizes) {
  DiagonalPencil(joined({-30, -0.5}, squares(500))).expect_finds(6);
  DiagonalPencil(joined({1e-7, 2e-7, 1e-3}, squares(500))).expect_finds(9);
}

TEST(ShiftAndInvert, FindsPositiveFactorsAmongFarSmallerNegativeOnes) {
  for (const double first : {3.0, 1e3, 1e7}) {
    SCOPED_TRACE(first);
    DiagonalPencil(joined(squares(20, first), squares(800, -1)), false).expect_finds(4);
  }
  DiagonalPencil tension(joined({50, 70}, squares(800, -1)), false);
  Reporter silent;
  expect_error(Status::no_solution, {"2 of the 3 buckling factors"},
               [&] { ShiftInvert(tension.pencil, tension, 0, 1e-5).find({3, 3}, silent); });
}

TEST(ShiftAndInvert, RefinesARoundedFactorAndGivesUpAUselessOne) {
  DiagonalPencil(squares(900), true, 0.02).expect_finds(10);
  DiagonalPencil useless(squares(900), true, 0.9);
  Reporter silent;
  EXPECT_FALSE(ShiftInvert(useless.pencil, useless, 0, 1e-5).find({10, 10}, silent));
}

}  // namespace
}  // namespace tessera
