// What a linear solver is asked to do, and what it reports.
#pragma once

#include <array>
#include <cstdint>

#include "solvers/matrix/operator_forms.hpp"
#include "solvers/multigrid/multigrid.hpp"

namespace tessera {

enum class SolverKind : std::uint8_t { automatic, multigrid, direct, petsc };
inline constexpr std::array solver_kind_names{"auto", "multigrid", "direct", "petsc"};

/// About what a solver will be asked for, by which `auto` chooses.
struct Workload {
  double solves = 1;
  double matrices = 1;  ///< sets of values
  double modes = 0;     ///< that are found after those solves
  /// Of the iterations for a solve from nothing, what a good first guess or a loose tolerance leaves.
  double later_share = 1;
  bool is_inexact = false;  ///< the solves are Newton's
};

struct SolverOptions {
  OperatorForm form = OperatorForm::automatic;
  SolverKind solver = SolverKind::automatic;
  double rtol = 1e-8;
  Count coarse_size = 5000;    ///< multigrid solves a level of at most this many unknowns directly
  bool guesses_start = false;  ///< each solve starts from a guess that the earlier ones give
  /// Multigrid keeps its aggregates and patterns from the start. Otherwise it does so only after the first refresh.
  bool expects_refresh = false;
  Workload workload;
};

/// What ran, and how it went.
struct SolveReport {
  OperatorForm form{};
  SolverKind solver{};
  int levels = 1;
  bool fallback = false;
  int iterations = 0;  ///< those of abandoned attempts too
  double residual = 0;
  double error = 0;  ///< an estimate of what the solve left, relative to the solution; 0 if none was asked for
  bool at_rounding_floor = false;
  bool indefinite = false;
  bool reused_setup = false;
  Precision precision = Precision::full;     ///< of the preconditioner
  double halo_bytes = 0, halo_messages = 0;  ///< that the busiest rank sent, for each iteration
};

enum class Stability : std::uint8_t {
  unstable,
  definite,
  by_skew_part,  ///< the symmetric part is indefinite, but the lowest eigenvalues of the whole are real and positive
};

struct SolverCounts {
  int setups = 0;           ///< preconditioners made from nothing
  int coarse_renewals = 0;  ///< new Galerkin values on kept aggregates, or a new factor in a kept ordering
  int refreshes = 0;        ///< changes of the matrix's values
};

}  // namespace tessera
