// The lowest positive λ of K x = λ W x, by the locally optimal block preconditioned conjugate gradient method (Knyazev,
// 2001). It works on W x = μ (K + σ W) x for the largest μ, so W may be singular, as a mass is, or indefinite, as the
// stress stiffness is.
#pragma once

#include "solvers/base/reporter.hpp"
#include "solvers/eigen/pencil.hpp"
#include "solvers/linear/iteration_forecast.hpp"
#include "solvers/matrix/operator.hpp"

namespace tessera {

/// Collective. Throws unless it finds the pairs, with residuals within the tolerance. It adds to `iterations` either
/// way.
Eigenpairs lowest_eigenpairs(const Pencil& pencil, Operator& preconditioner, PairCount count, double tolerance,
                             const Outlook& outlook, int& iterations, Reporter& reporter);

}  // namespace tessera
