#include "src/backend_choice.hpp"

#include <fmt/format.h>

namespace tessera {

PendingBackend::PendingBackend(const GpuTeam& team, BackendRequest request) : team_(&team), request_(request) {
  if (request == BackendRequest::cpu) return;
  // Both policies: if no thread can be had, get() does the work.
  opened_ = std::async(std::launch::async | std::launch::deferred, [gpu = team.gpu()] {
    const GpuCensus gpus = count_gpus();
    if (gpus.count == 0) throw Error(Status::out_of_resource, gpus.why_none);
    use_gpu(gpu);
  });
}

const BackendChoice& PendingBackend::get() {
  if (!choice_) choice_ = choose();
  return *choice_;
}

BackendChoice PendingBackend::choose() {
  if (request_ == BackendRequest::cpu) return {Device(), "as --backend asks"};
  try {
    team_->leaders().together([&] {
      opened_.get();
      use_gpu(team_->gpu());  // each thread has its own current GPU
    });
  } catch (const Error& error) {
    if (request_ == BackendRequest::automatic) return {Device(), fmt::format("since {}", error.what())};
    throw Error(Status::out_of_resource,
                fmt::format("--backend cuda has no GPU to use: {}. Run on nodes with GPUs, or use --backend cpu",
                            error.what()));
  }
  const auto sharing = team_->leaders().max<Count>(team_->ranks_on_gpu());
  const char* how = team_->leaders().any(team_->members().size() > 1)
                        ? " ({} ranks share one, so one of them does their work)"
                        : " ({} ranks take turns on one, which is slow)";
  return {Device(Backend::cuda),
          fmt::format("{}: {}{}", request_ == BackendRequest::cuda ? "as --backend asks" : "since every rank has a GPU",
                      describe_gpu(team_->gpu()).name, sharing > 1 ? fmt::format(fmt::runtime(how), sharing) : "")};
}

BackendChoice choose_backend(const Communicator& comm, BackendRequest request) {
  const GpuTeam team(comm, request, false);
  return PendingBackend(team, request).get();
}

}  // namespace tessera
