// Cheap tests of a matrix that came from elsewhere. Both are collective.
#pragma once

#include "solvers/stiffness.hpp"

namespace tessera {

/// To within rounding, judged by xᵀA y - yᵀA x for random vectors.
bool is_symmetric(Stiffness& stiffness);

/// Whether a rigid motion of the whole model, or a constant in any one unknown, meets no resistance.
bool has_free_motion(Stiffness& stiffness);

}  // namespace tessera
