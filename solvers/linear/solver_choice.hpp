#pragma once

#include "solvers/base/reporter.hpp"
#include "solvers/linear/factor_prospect.hpp"
#include "solvers/linear/solver_options.hpp"

namespace tessera {

/// Which solver to use. `auto` takes the one that is likely to cost less for all that is still to come, and changes
/// over to a factor as soon as multigrid's rate shows that this is cheaper. If multigrid stalls, it falls back on
/// double precision, and then on a factor. Everything that is not const is collective.
class SolverChoice {
 public:
  /// A factor would be of `factored`. Throws if PETSc's options contradict ours. All must outlive it.
  SolverChoice(const ElementSystem& factored, const SolverOptions& options, Reporter& reporter);
  SolverChoice(const SolverChoice&) = delete;
  SolverChoice& operator=(const SolverChoice&) = delete;
  ~SolverChoice() = default;

  /// Starts on a matrix, or on new values of it. A fallback lasts only for the values that needed it, unless others
  /// have needed it too. Throws if the matrix is plainly indefinite, and no factor may be made.
  void begin(const ConstrainedMatrix& matrix);
  /// Before each solve, or search for modes, which would need a new multigrid or not.
  void begin_solve(bool needs_setup, bool is_for_modes);
  /// During a solve by multigrid, which has taken `done` cycles and seems to need `left` more. If a factor would be
  /// cheaper, this returns true, and the solve should give up.
  bool should_change_over(double done, double left);
  /// Takes a solve that has converged.
  void note_success(double cycles);

  [[nodiscard]] SolverKind kind() const { return is_forced_direct_ ? SolverKind::direct : kind_; }
  [[nodiscard]] Precision least_precision() const { return least_; }
  [[nodiscard]] bool has_negative_diagonal() const { return has_negative_diagonal_; }
  [[nodiscard]] bool has_fallen_back() const { return has_changed_over_ || is_on_fallback(); }
  [[nodiscard]] int most_iterations() const;

  /// Whether a direct solver is Tessera's own factor, and not one of PETSc's. Throws if none fits in memory.
  bool factors_itself();
  /// For work that multigrid has failed at. Returns false if `auto` was not asked for, or no factor fits.
  bool take_factor_if_it_fits();
  FactorProspect& prospect() { return prospect_; }

  /// Whether there may be something to fall back on. `used` is the precision of the preconditioner.
  [[nodiscard]] bool may_fall_back(Precision used) const;
  /// After a failure. Returns false if nothing is left to try.
  bool fall_back(Precision used);
  /// After Tessera's own factor has failed on a matrix that may be indefinite. Returns false if MUMPS may not try.
  bool fall_back_on_pivoting();
  /// After there was no memory for that factor after all. Returns false if nothing else may try.
  bool fall_back_on_less_memory();
  /// The tangent of a nonlinear solid has proved indefinite. A shorter increment costs less than a slow fallback.
  void note_indefinite() { is_known_indefinite_ = true; }

 private:
  [[nodiscard]] bool is_on_fallback() const { return kind_ != first_kind_ || least_ != Precision::single; }
  /// So that a slow multigrid is not worth waiting for.
  bool is_quick_to_factor();
  bool can_factor();
  /// Those of each later solve, if the last ones have taken so many.
  [[nodiscard]] double cycles_each(double recent) const;

  /// What multigrid has still to do.
  struct Remainder {
    bool setup = false;
    double cycles = 0;       ///< for the work in hand
    double cycles_each = 0;  ///< for each later solve
    bool all_modes = true;   ///< of the workload
  };
  /// For good. `finding` is what multigrid has shown, if it has run.
  bool change_over_if_cheaper(const Remainder& left, const std::string& finding);

  const ElementSystem* system_;
  const SolverOptions* options_;
  Reporter* reporter_;
  SolverCosts costs_;
  FactorProspect prospect_;
  SolverKind first_kind_, kind_;
  Precision least_ = Precision::single;
  bool is_automatic_, leaves_factor_to_petsc_;
  bool has_changed_over_ = false, is_in_modes_ = false, needs_pivoting_ = false;
  bool has_negative_diagonal_ = false, is_forced_direct_ = false;
  bool has_succeeded_ = false, is_known_indefinite_ = false;  // with these values
  int useful_fallbacks_ = 0;
  double solves_ = 0, matrices_ = 0;  // so far
  double recent_cycles_ = 0;          // for each solve, with more weight on the later ones
};

}  // namespace tessera
