#include "solvers/direct/factor_place.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <limits>

#include "mesh/prepare/memory_budget.hpp"
#include "solvers/petsc/direct.hpp"
#include "solvers/petsc/option_text.hpp"

namespace tessera {
namespace {

/// What the hosts have left, beside the most that any rank has had so far.
struct HostRoom {
  double of_root = std::numeric_limits<double>::infinity(), of_all = of_root;

  explicit HostRoom(const Communicator& comm) {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    const double used = comm.max(1024 * static_cast<double>(usage.ru_maxrss));
    for (const MemoryPool& pool : host_pools(comm)) {
      const double each = std::max(pool.share() - used, 0.0);
      of_root = std::min(of_root, each * pool.ranks);
      of_all = std::min(of_all, each * comm.size());
    }
  }
};

/// The rest is for the vectors of a solve, and for the matrix on its way.
constexpr double usable_share = 0.85;
/// MUMPS also keeps the updates of its fronts, and copies of the matrix.
constexpr double mumps_bytes_ratio = 1.6;

}  // namespace

FactorPlace place_for(const FactorSize& size, Device device, const Communicator& comm) {
  constexpr double small_bytes = 50e6, small_operations = 5e10;
  if (size.bytes < small_bytes) return FactorPlace::root;
  const HostRoom host(comm);
  double of_root = host.of_root;
  if (device.is_cuda()) of_root = comm.min(static_cast<double>(free_gpu_bytes()));
  const bool fits_root = size.bytes <= usable_share * of_root;
  const bool fits_hosts = have_mumps && mumps_bytes_ratio * size.bytes <= usable_share * host.of_all;
  const bool is_root_slower = !device.is_cuda() && comm.size() > 4 && size.operations > small_operations;
  if (fits_hosts && (!fits_root || is_root_slower)) return FactorPlace::hosts;
  return fits_root ? FactorPlace::root : FactorPlace::nowhere;
}

Error too_large_to_factor(const FactorSize& size, const Communicator& comm) {
  return {
      Status::out_of_resource,
      fmt::format("the factorisation would run out of memory: it needs {}, and the job has {} left. Use {}, or more "
                  "nodes",
                  gigabytes_text(size.bytes / usable_share), gigabytes_text(HostRoom(comm).of_all),
                  option_text("solver", "multigrid"))};
}

}  // namespace tessera
