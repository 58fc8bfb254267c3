#pragma once

#include <memory>

#include "solvers/eigen/shift_invert.hpp"
#include "solvers/procedures/mode_range.hpp"
#include "solvers/procedures/problem.hpp"
#include "solvers/terms/scalar_matrix.hpp"

namespace tessera {

/// Finds a step's eigenpairs: by shift and invert where the solver takes Tessera's own factor, and else by LOBPCG with
/// the solver's preconditioner. Everything is collective.
class PairFinder final : public ModeSource {
 public:
  /// The pencil is the problem's tangent plus any `prestress`, against ±`weight`. All must outlive it.
  PairFinder(const Pencil& pencil, Problem& problem, ScalarMatrix& weight, ScalarMatrix* prestress);

  const Eigenpairs& find(PairCount count) override;
  std::optional<int> count_up_to_bound() override;
  [[nodiscard]] int skipped() const override { return shifts_ ? shifts_->skipped() : 0; }
  /// Among the last pairs, and those that were skipped.
  bool has_eigenvalue_under(double value);

  [[nodiscard]] const Eigenpairs& pairs() const { return pairs_; }
  [[nodiscard]] const SolveReport& report() const { return report_; }

 private:
  /// Returns whether there is a search by shifts now.
  bool start_shifts(bool is_needed);
  bool find_by_shifts(PairCount count);
  void give_up_shifts();
  std::optional<int> count_under(double value);
  /// Returns false if the solver has changed over to a factor that can be shifted.
  bool find_by_lobpcg(PairCount count);
  /// The eigenvalue of a frequency or a buckling factor.
  [[nodiscard]] double eigenvalue_of(double level) const;

  const Pencil* pencil_;
  Problem* problem_;
  ScalarMatrix *weight_, *prestress_;
  double tolerance_;
  bool may_shift_;  // all of the pencil can be assembled
  std::unique_ptr<ShiftedFactor> factor_;
  std::optional<ShiftInvert> shifts_;
  int lobpcg_iterations_ = 0;
  SolveReport report_{.reused_setup = true};
  Eigenpairs pairs_;
};

}  // namespace tessera
