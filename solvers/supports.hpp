#pragma once

#include <optional>
#include <string>

#include "solvers/conditions.hpp"

namespace tessera {

/// Collective. If any of the body can move or change temperature freely, all ranks get words that name the part and the
/// motion. It needs no solve, so it also catches a singular model whose loads happen to balance.
std::optional<std::string> free_motion(const Body& body, const Conditions& conditions);

}  // namespace tessera
