#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "solvers/multigrid/multigrid.hpp"
#include "solvers/operator_forms.hpp"
#include "solvers/reporter.hpp"
#include "solvers/stiffness.hpp"

namespace tessera {

enum class SolverKind : std::uint8_t { automatic, multigrid, direct, petsc };
inline constexpr std::array solver_kind_names{"auto", "multigrid", "direct", "petsc"};

struct SolverOptions {
  OperatorForm form = OperatorForm::automatic;
  SolverKind solver = SolverKind::automatic;
  double rtol = 1e-8;
  Count coarse_size = 5000;  ///< multigrid solves a level of at most this many unknowns directly
};

/// What ran, and how it went.
struct SolveReport {
  OperatorForm form{};
  SolverKind solver{};
  int levels = 1;
  bool fallback = false;
  int iterations = 0;  ///< those of abandoned attempts too
  double residual = 0;
  bool at_rounding_floor = false;
  Precision precision = Precision::full;     ///< of the preconditioner
  double halo_bytes = 0, halo_messages = 0;  ///< that the busiest rank sent, for each iteration
};

/// Collective. Solves K u = load at the free entries of u, whose fixed entries hold their values and whose others are
/// 0. Both hold the owned entries. Throws unless it converges.
SolveReport solve_linear_system(Stiffness& stiffness, const Buffer<double>& load, Buffer<double>& u,
                                const SolverOptions& options, Reporter& reporter);

}  // namespace tessera
