#include <fmt/format.h>

#include <csignal>

#include "kernels/device/threads.hpp"
#include "solvers/analysis/analysis.hpp"
#include "solvers/petsc/petsc.hpp"
#include "src/program/commands.hpp"
#include "src/program/describe_result.hpp"
#include "src/program/memory_check.hpp"
#include "src/program/run_sink.hpp"
#include "src/runtime/process.hpp"
#include "src/runtime/stop_signal.hpp"
#include "src/runtime/thread_choice.hpp"

namespace tessera {
namespace {

/// Collective. "2 ranks with 8 threads each"
std::string workers_text(const Communicator& comm) {
  const auto fewest = comm.min<Count>(host_threads()), most = comm.max<Count>(host_threads());
  const bool alone = comm.size() == 1;
  return fmt::format("{} rank{} with {}{} thread{}{}", comm.size(), alone ? "" : "s",
                     fewest < most ? fmt::format("{} to ", fewest) : "", most, most == 1 ? "" : "s",
                     alone ? "" : " each");
}

/// Collective. Times and memory are those of the rank with the most.
Summary summarise(const Body& body, Device device, double measure, const Log& log) {
  const Mesh& mesh = body.mesh;
  Summary summary{.backend = device.backend(),
                  .ranks = mesh.comm.size(),
                  .nodes = mesh.cell_nodes_total(),
                  .cells = mesh.comm.sum(mesh.cell_count()),
                  .dofs = mesh.cell_nodes_total() * body.formulation.width(),
                  .volume = measure,
                  .materials = material_origins(body),
                  .total_seconds = mesh.comm.max(process_seconds()),
                  .host_bytes = mesh.comm.max(peak_host_bytes()),
                  .device_bytes = mesh.comm.max(static_cast<Count>(peak_gpu_bytes()))};
  for (std::size_t phase = 0; phase < phase_names.size(); ++phase)
    summary.seconds[phase] = log.seconds(static_cast<Phase>(phase));
  mesh.comm.reduce(summary.seconds, MPI_MAX);
  return summary;
}

std::string times_text(const Summary& summary) {
  std::string text = "seconds:";
  for (std::size_t phase = 0; phase < phase_names.size(); ++phase)
    text += fmt::format(" {} {:.2f},", phase_names[phase], summary.seconds[phase]);
  return text + fmt::format(" total {:.2f}", summary.total_seconds);
}

/// Collective. For *NO ANALYSIS. A deck that has no supports yet asks only about its mesh and its materials. As from
/// CalculiX, a pre-processor gets the mesh back in a .frd file.
void check_deck(Input& input, const DeckRequests& requests, const Model& model, const SolveOptions& options, Log& log) {
  const PreparedMesh prepared = prepare_input(input, options.input, log);
  const Communicator& comm = prepared.mesh.comm;
  const Body body(prepared, model);
  describe_model(body, log);
  if (comm.any(!model.steps.front().supports.empty())) check_model(body, log);
  if (options.is_job) {
    const std::filesystem::path stem = options.folder / options.input.path.stem();
    DeckOutput output(comm, requests, stem, input.files);
    for (const SharedText* text : output.texts()) require_free_names(comm, stem, {text->file().path()});
    output.add_mesh(body);
    output.close();
    for (const SharedText* text : output.texts()) text->file().commit();
  }
  log.note(fmt::format("{} is valid. It has *NO ANALYSIS, so nothing is solved", options.input.path.string()));
}

/// For the ranks that work, of a job that has `job_ranks`.
void solve_on(const Communicator& comm, int job_ranks, PendingBackend& pending, const SolveOptions& options, Log& log) {
  const std::filesystem::path& path = options.input.path;
  if (comm.size() < job_ranks) start_threads(comm, options.threads);
  const PetscSession petsc(options.petsc, comm.get());
  log.note(fmt::format("Tessera {}: {} on {}", TESSERA_VERSION, path.string(), workers_text(comm)));

  Input input = log.timed(Phase::read,
                          [&] { return read_input_of_run(comm, options, memory_check(comm, options, pending, log)); });
  if (options.backend == BackendRequest::cuda) pending.get();  // with no GPU, fail before the long work
  if (!input.description)
    throw input_error(
        path.string(),
        "this deck has no *STEP, so there is nothing to solve. Add one, or name the deck as a case file's mesh");
  const bool is_check = input.deck && input.deck->is_check_alone;
  if (is_check || !can_pause(input.description->model)) release_stop_signal(SIGTERM);
  if (is_check) return check_deck(input, *input.deck, input.description->model, options, log);
  RunSink sink(comm, input, *input.description, options, log);
  const PreparedMesh prepared = prepare_input(input, options.input, log);
  const double measure = log.timed(Phase::partition, [&] { return volume(prepared.mesh); });
  const Body body = log.timed(Phase::assemble, [&] { return Body(prepared, input.description->model); });
  describe_model(body, log);
  const BackendChoice& backend = pending.get();
  log.note(fmt::format("backend: {}, {}", name_of(backend.device.backend()), backend.reason));

  const std::optional<Snapshot> snapshot = sink.begin(body);
  const auto commit = [&] {
    sink.finish();
    Summary summary = summarise(body, backend.device, measure, log);
    summary.ranks = job_ranks;
    if (input.deck) summary.dialect = name_of(input.deck->dialect);
    sink.commit(summary);
    log.note(times_text(summary));
  };
  try {
    analyse(body, backend.device, options.solver, log, sink, snapshot ? &*snapshot : nullptr);
  } catch (const Error&) {
    if (sink.is_incomplete()) commit();
    throw;
  }
  for (const std::string& option : petsc.unused_options())
    log.warn(fmt::format("PETSc did not use the option {}", option));
  commit();
}

}  // namespace

void solve_command(const Communicator& all, const SolveOptions& options, Log& log) {
  const std::filesystem::path& path = options.input.path;
  if (extension_of(path).starts_with(".msh") || extension_of(path).ends_with(".vtkhdf")) {
    throw input_error(path.string(), "a mesh alone has nothing to solve. Write a .toml case whose [mesh] names it");
  }
  catch_stop_signal(SIGTERM);
  // PETSc's own solvers work on the host, where every rank helps.
  const SolverKind solver = options.solver.solver;
  const bool on_gpu = solver != SolverKind::petsc && (solver != SolverKind::direct || options.petsc.empty());
  const GpuTeam team(all, options.backend, options.share_gpu && on_gpu);
  PendingBackend pending(team, options.backend);
  if (pending.falls_back_to_all(all)) {
    solve_on(all, all.size(), pending, options, log);
  } else if (team.leads()) {
    solve_on(team.leaders(), all.size(), pending, options, log);
  }
}

}  // namespace tessera
