#pragma once

#include "kernels/factor/factor_plan.hpp"

namespace tessera::cpu {

/// Turns the assembled panels into the factor, on the host's threads. The result does not depend on their number.
/// `vector_bytes` is 16, or a width that widest_vector_bytes() allows.
void eliminate_fronts(const FactorView& factor, const FactorPlan& plan, int vector_bytes);

}  // namespace tessera::cpu
