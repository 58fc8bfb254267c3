#include "src/backend_choice.hpp"

#include <fmt/format.h>

namespace tessera {

PendingBackend::PendingBackend(const Communicator& comm, BackendRequest request) : comm_(comm), request_(request) {
  if (request == BackendRequest::cpu) return;
  placement_ = node_placement(comm);
  // Both policies: if no thread can be had, get() does the work.
  gpu_count_ = std::async(std::launch::async | std::launch::deferred, [placement = placement_] {
    const GpuCensus gpus = count_gpus();
    if (gpus.count == 0) throw Error(Status::out_of_resource, gpus.why_none);
    use_gpu(gpu_for(placement, gpus.count));
    return gpus.count;
  });
}

const BackendChoice& PendingBackend::get() {
  if (!choice_) choice_ = choose();
  return *choice_;
}

BackendChoice PendingBackend::choose() {
  if (request_ == BackendRequest::cpu) return {Device(), "as --backend asks"};
  int gpus = 1;
  try {
    comm_.together([&] {
      gpus = gpu_count_.get();
      use_gpu(gpu_for(placement_, gpus));  // each thread has its own current GPU
    });
  } catch (const Error& error) {
    if (request_ == BackendRequest::automatic) return {Device(), fmt::format("since {}", error.what())};
    throw Error(Status::out_of_resource,
                fmt::format("--backend cuda has no GPU to use: {}. Run on nodes with GPUs, or use --backend cpu",
                            error.what()));
  }
  const auto sharing = comm_.max<Count>((placement_.size + gpus - 1) / gpus);
  return {
      Device(Backend::cuda),
      fmt::format("{}: {}{}", request_ == BackendRequest::cuda ? "as --backend asks" : "since every rank has a GPU",
                  describe_gpu(gpu_for(placement_, gpus)).name,
                  sharing > 1 ? fmt::format(" ({} ranks take turns on one; a rank a GPU is faster)", sharing) : "")};
}

BackendChoice choose_backend(const Communicator& comm, BackendRequest request) {
  return PendingBackend(comm, request).get();
}

}  // namespace tessera
