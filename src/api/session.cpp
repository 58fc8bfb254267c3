#include "src/api/session.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "kernels/device/threads.hpp"
#include "src/runtime/thread_choice.hpp"

namespace tessera {
namespace {

bool is_mpi_running() {
  int started = 0, stopped = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&stopped);
  return started != 0 && stopped == 0;
}

/// If the caller has not started PETSc, it runs for as long as any session lives, with each rank as a world of its own.
/// So ranks outside the session's communicator take no part.
std::shared_ptr<PetscSession> shared_petsc() {
  static std::weak_ptr<PetscSession> running;
  std::shared_ptr<PetscSession> session = running.lock();
  if (session || PetscInitializeCalled == PETSC_TRUE) return session;
  running = session = std::make_shared<PetscSession>(std::vector<std::string>{"-options_left", "0"}, MPI_COMM_SELF);
  return session;
}

/// Collective. At most how many of the job's ranks on this node are outside `comm`.
int other_ranks_on_node(const Communicator& comm) {
  const int outside = Communicator(MPI_COMM_WORLD).size() - comm.size();
  const int inside = NodeCommunicator(comm).size(), launched = launcher_placement().size;
  return std::max(launched > 1 ? launched - inside : outside, 0);
}

/// Collective. All sessions share one pool of threads. The latest sets its size, and it ends with the last of them.
std::shared_ptr<void> shared_threads(const Communicator& comm, std::optional<int> wanted) {
  static std::weak_ptr<void> running;
  std::shared_ptr<void> threads = running.lock();
  if (!threads) running = threads = std::shared_ptr<void>(&running, [](void* /*unused*/) { set_host_threads(1); });
  const QuietArithmetic quiet;  // new threads inherit it
  start_library_threads(comm, wanted, other_ranks_on_node(comm));
  return threads;
}

/// Collective.
GpuPreference gpu_preference(const Communicator& comm, const LibraryOptions& options) {
  if (options.backend == BackendRequest::cpu) return {};
  GpuPreference preference{.gpu = options.gpu ? options.gpu : callers_gpu()};
  const Communicator world(MPI_COMM_WORLD);
  const LauncherPlacement launcher = launcher_placement();
  const bool is_launcher_known = launcher.size > 1;
  const int ranks_here = NodeCommunicator(comm).size();
  if (comm.size() < world.size() && (!is_launcher_known || ranks_here < launcher.size))
    preference.rank_in_job = is_launcher_known ? launcher.rank : world.rank();
  return preference;
}

}  // namespace

Session::OwnCommunicator::OwnCommunicator(MPI_Comm comm)
    : get([&] {
        require(is_mpi_running(), "MPI is not running; call MPI_Init first");
        require(comm != MPI_COMM_NULL, "the communicator is MPI_COMM_NULL");
        MPI_Comm copy{};
        MPI_Comm_dup(comm, &copy);
        return copy;
      }()) {}

Session::OwnCommunicator::~OwnCommunicator() {
  MPI_Comm copy = get.get();
  MPI_Comm_free(&copy);
}

Session::Session(MPI_Comm comm, const char* options) : comm_(comm) {
  comm_.get.together([&] { options_ = parse_options(text_of(options)); });
  std::string of_root = options_.common_text;
  comm_.get.broadcast(of_root);
  comm_.get.together([&] { require(of_root == options_.common_text, "the options differ between ranks"); });
  // PETSc's own solvers work on the host, where every rank helps.
  const bool share = options_.share_gpu && options_.solver.solver != SolverKind::petsc;
  team_ = std::make_unique<GpuTeam>(comm_.get, options_.backend, share, gpu_preference(comm_.get, options_));
  if (options_.backend != BackendRequest::cpu) open_gpu();
  leader_ranks_ = comm_.get.all_gather(std::vector<int>(team().leads() ? 1 : 0, comm_.get.rank()));
  comm_.get.together([&] { petsc_ = shared_petsc(); });
  threads_ = shared_threads(comm_.get, options_.threads);
}

void Session::open_gpu() {
  try {
    on_leaders([&] {
      const GpuCensus gpus = count_gpus();
      if (gpus.count == 0) throw Error(Status::out_of_resource, "there is no GPU to use: " + gpus.why_none);
      if (team().gpu() >= gpus.count) {
        throw Error(Status::bad_input,
                    fmt::format("gpu={}: this rank sees only {}, numbered from 0", team().gpu(), gpus.count));
      }
      const GpuScope scope(team().gpu());
      use_gpu(team().gpu());
    });
    on_gpu_ = true;
    if (team().leads()) device_ = Device(Backend::cuda);
  } catch (const Error& error) {
    if (options_.backend == BackendRequest::cuda || error.status() == Status::bad_input) throw;
    team_ = std::make_unique<GpuTeam>(comm(), BackendRequest::cpu, options_.share_gpu);
  }
}

void Session::enter(const std::function<void()>& work) const {
  require(can_end(), "MPI or PETSc has been finalised");
  const GpuScope scope(device_.is_cuda() ? team().gpu() : -1);
  const QuietArithmetic quiet;
  const PetscGuest guest("tessera_");
  work();
}

tessera_status Session::local(const char* function, const std::function<void()>& work, int part) noexcept {
  try {
    try {
      const GpuScope scope(device_.is_cuda() ? team().gpu() : -1);
      const QuietArithmetic quiet;
      work();
      return TESSERA_OK;
    } catch (const std::exception&) {
      const Error error = current_error();
      if (std::ranges::count(failures_, part, &std::pair<int, Error>::first) == 0) {
        failures_.emplace_back(part, Error(error.status(), fmt::format("{} failed on rank {}: {}", function,
                                                                       comm().rank(), error.what())));
      }
      throw;
    }
  } catch (...) {
    return keep_error(function);
  }
}

void Session::forget_failures(int parts) {
  std::erase_if(failures_, [&](const auto& failure) { return (failure.first & parts) != 0; });
}

tessera_status Session::collective(const char* function, const std::function<void()>& work) noexcept {
  try {
    enter([&] {
      const auto failures = std::exchange(failures_, {});
      comm().throw_if_any(failures.empty() ? std::nullopt : std::optional(failures.front().second));
      work();
    });
    return TESSERA_OK;
  } catch (...) {
    return keep_error(function);
  }
}

tessera_report Session::shared_report(const tessera_report& report) const {
  std::vector<tessera_report> shared{report};
  comm().broadcast(shared, leader_ranks_.front());
  shared[0].on_gpu = on_gpu_ ? 1 : 0;
  shared[0].working_ranks = static_cast<int>(leader_ranks_.size());
  return shared[0];
}

bool Session::can_end() { return is_mpi_running() && PetscInitializeCalled == PETSC_TRUE; }

MPI_Comm from_fortran(MPI_Fint comm) noexcept { return is_mpi_running() ? MPI_Comm_f2c(comm) : MPI_COMM_NULL; }

tessera_status no_handle(const char* function) noexcept {
  try {
    throw Error(Status::bad_input, "the handle is null: it was not created, or its creation failed");
  } catch (...) {
    return keep_error(function);
  }
}

}  // namespace tessera
