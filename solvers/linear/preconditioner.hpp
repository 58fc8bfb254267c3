// Approximate inverses of a ConstrainedMatrix, which can follow a change of its values. Everything is collective, and
// the matrix must outlive each.
#pragma once

#include <memory>
#include <optional>

#include "solvers/base/reporter.hpp"
#include "solvers/direct/root_factor.hpp"
#include "solvers/matrix/constrained_matrix.hpp"
#include "solvers/multigrid/multigrid.hpp"
#include "solvers/petsc/petsc.hpp"

namespace tessera {

/// How much a preconditioner knows of the matrix's present values, from least to most.
enum class Freshness : std::uint8_t {
  stale,
  finest_level,
  all_levels,  ///< but what it chose from older values stays, as multigrid's aggregates do
  as_new,
};

class Preconditioner : public Operator {
 public:
  /// Follows a refresh of the matrix, at least as far as `least`, and returns how far it went. Returns nothing if only
  /// a new one will do.
  virtual std::optional<Freshness> refresh(Freshness least) = 0;

  /// Its own PC, which holds its operators, if PETSc does the work. Otherwise null.
  [[nodiscard]] virtual PC native() const { return nullptr; }
  [[nodiscard]] virtual const char* name() const { return "PETSc"; }
  [[nodiscard]] virtual int levels() const { return 1; }
  [[nodiscard]] virtual Precision precision() const { return Precision::full; }
  /// Whether it has found the matrix to be indefinite.
  [[nodiscard]] virtual bool is_indefinite() const { return false; }
  /// If it has made up for a zero pivot: the error that names that, for a solve which then fails.
  [[nodiscard]] virtual std::optional<Error> zero_pivot() const { return std::nullopt; }
  /// If it is Tessera's own factor and nothing more, this hands that over, and it is of no further use.
  virtual std::unique_ptr<RootFactor> take_factor() { return nullptr; }
};

std::unique_ptr<Preconditioner> make_multigrid_preconditioner(const ConstrainedMatrix& matrix,
                                                              const MultigridOptions& options, Reporter& reporter);

/// By MUMPS or PETSc, on the host: Cholesky, or LU for an unsymmetric matrix. `shell` is the operator of the Krylov
/// method.
std::unique_ptr<Preconditioner> make_petsc_factor(const ConstrainedMatrix& matrix, Mat shell);

/// Whichever PETSc's options choose.
std::unique_ptr<Preconditioner> make_petsc_preconditioner(const ConstrainedMatrix& matrix, Mat shell);

/// Takes a preconditioner for a system whose wide links are released, and keeps its results to the motions that obey
/// them.
std::unique_ptr<Preconditioner> make_projected_preconditioner(std::unique_ptr<Preconditioner> inverse,
                                                              const ElementSystem& relaxed);

}  // namespace tessera
