#include <fmt/format.h>

#include <array>

#include "io/hdf5/hdf5_file.hpp"
#include "solvers/petsc/direct.hpp"
#include "src/program/commands.hpp"

namespace tessera {
namespace {

std::string mpi_version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  const std::string whole(text.data());
  return whole.substr(0, whole.find_first_of(",\n"));
}

std::string rank_line(const Communicator& comm) {
  std::array<char, MPI_MAX_PROCESSOR_NAME> host{};
  int length = 0;
  MPI_Get_processor_name(host.data(), &length);
  const GpuTeam team(comm, BackendRequest::automatic, false);
  const GpuCensus gpus = count_gpus();
  const std::string start = fmt::format("rank {} on {}: ", comm.rank(), host.data());
  if (gpus.count == 0) return start + "the CPU, since " + gpus.why_none;
  const int ordinal = team.gpu();
  try {
    use_gpu(ordinal);
  } catch (const Error& error) {
    return start + "the CPU, since " + error.what();
  }
  const GpuDescription gpu = describe_gpu(ordinal);
  return start + fmt::format("GPU {} of {} visible, {}, compute capability {}.{}, {:.0f} GB", ordinal, gpus.count,
                             gpu.name, gpu.major, gpu.minor, static_cast<double>(gpu.bytes) / 1e9);
}

}  // namespace

void info_command(const Communicator& comm, Log& log) {
  log.note("Tessera " TESSERA_VERSION);
  log.note(fmt::format("libraries: {}, PETSc {} {} MUMPS, HDF5 {}", mpi_version(), petsc_version(),
                       have_mumps ? "with" : "without", hdf5_version()));
  log.note(cuda_version().empty()
               ? "back ends: cpu"
               : fmt::format("back ends: cpu, cuda (CUDA {}, for {})", cuda_version(), TESSERA_GPU_ARCHITECTURES));
  const std::string line = rank_line(comm) + "\n";
  const std::vector<char> lines = comm.all_gather(std::vector<char>(line.begin(), line.end()));
  log.note({lines.begin(), lines.end() - 1});
}

}  // namespace tessera
