// Where a factor of a known size can be kept. Everything is collective.
#pragma once

#include "kernels/device/device.hpp"
#include "kernels/factor/factor_plan.hpp"
#include "mesh/parallel/communicator.hpp"

namespace tessera {

enum class FactorPlace : std::uint8_t {
  root,   ///< Tessera's own, on the root's device
  hosts,  ///< that of MUMPS, spread over the ranks' hosts
  nowhere,
};

/// Many ranks on CPUs share a large factor, since the root alone would be slower.
FactorPlace place_for(const FactorSize& size, Device device, const Communicator& comm);

/// The error for a factor that fits nowhere.
Error too_large_to_factor(const FactorSize& size, const Communicator& comm);

}  // namespace tessera
