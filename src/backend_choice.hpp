#pragma once

#include <array>
#include <cstdint>
#include <future>
#include <optional>
#include <string>

#include "kernels/device.hpp"
#include "src/gpu_team.hpp"

namespace tessera {

struct BackendChoice {
  Device device;
  std::string reason;  ///< for the log
};

/// Collective. All ranks get the same back end: `automatic` takes CUDA only if every rank has a GPU that works.
BackendChoice choose_backend(const Communicator& comm, BackendRequest request);

/// The same in two steps, so that the GPU starts on another thread while the caller reads its input.
class PendingBackend {
 public:
  /// For the team's leaders. It must outlive this.
  PendingBackend(const GpuTeam& team, BackendRequest request);

  /// The first call is collective, and waits for the GPU.
  const BackendChoice& get();

 private:
  [[nodiscard]] BackendChoice choose();

  const GpuTeam* team_;
  BackendRequest request_;
  std::future<void> opened_;  // or the error that says why this rank has no GPU
  std::optional<BackendChoice> choice_;
};

}  // namespace tessera
