#pragma once

#include <array>
#include <cstdint>
#include <future>
#include <optional>
#include <string>

#include "kernels/device.hpp"
#include "mesh/communicator.hpp"

namespace tessera {

enum class BackendRequest : std::uint8_t { automatic, cpu, cuda };
inline constexpr std::array backend_request_names{"auto", "cpu", "cuda"};

struct BackendChoice {
  Device device;
  std::string reason;  ///< for the log
};

/// Ranks on a node take its visible GPUs in turn.
constexpr int gpu_for(NodePlacement placement, int gpus) { return placement.rank % gpus; }

/// Collective. All ranks get the same back end: `automatic` takes CUDA only if every rank has a GPU that works.
BackendChoice choose_backend(const Communicator& comm, BackendRequest request);

/// The same in two steps, so that the GPU starts on another thread while the caller reads its input.
class PendingBackend {
 public:
  /// Collective.
  PendingBackend(const Communicator& comm, BackendRequest request);

  /// The first call is collective, and waits for the GPU.
  const BackendChoice& get();

 private:
  [[nodiscard]] BackendChoice choose();

  Communicator comm_;
  BackendRequest request_;
  NodePlacement placement_;
  std::future<int> gpu_count_;  // or the error that says why this rank has no GPU
  std::optional<BackendChoice> choice_;
};

}  // namespace tessera
