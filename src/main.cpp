#include "src/command_line.hpp"
#include "src/commands.hpp"
#include "src/process.hpp"
#include "src/thread_choice.hpp"

namespace tessera {
namespace {

void add_input(CLI::App& command, InputOptions& input, const std::string& help) {
  command.add_option_function<std::string>(
             "INPUT", [&](const std::string& path) { input.path = path; }, help)
      ->required();
  command
      .add_option_function<int>(
          "--order", [&](int order) { input.order = order; }, "Make the cells linear or quadratic")
      ->check(CLI::Range(1, 2));
  command
      .add_option_function<int>(
          "--refine", [&](int times) { input.refine = times; }, "Halve every edge this many times")
      ->check(CLI::Range(0, most_refinements));
}

void add_solve_options(CLI::App& solve, SolveOptions& options) {
  solve.add_option_function<std::string>(
      "-o,--output", [&](const std::string& folder) { options.folder = folder; },
      "The folder for NAME.vtkhdf and NAME.json (default: the current one)");
  add_choice(solve, "--backend", options.backend, backend_request_names, "auto takes the GPU if every rank has one");
  add_choice(solve, "--operator", options.solver.form, operator_form_names, "How the stiffness is stored");
  add_choice(solve, "--solver", options.solver.solver, solver_kind_names,
             "auto is direct if small, else multigrid with direct in reserve; petsc is whatever its options say");
  solve.add_flag("!--no-share-gpu", options.share_gpu, "Let each rank work, also where several have one GPU");
  solve.add_option("--rtol", options.solver.rtol, "The relative residual to reach")->capture_default_str();
  solve
      .add_option("--coarse-size", options.solver.coarse_size,
                  "Multigrid solves a level of at most this many unknowns directly")
      ->capture_default_str();
  solve.footer("Options after -- go to PETSc, as in: tessera solve part.toml -- -ksp_monitor");
}

void run(const Communicator& comm, const std::vector<std::string>& arguments) {
  CLI::App app("Finite-element heat conduction and elasticity on GPUs. Run it alone or under mpirun.", "tessera");
  app.set_version_flag("--version", "Tessera " TESSERA_VERSION);
  app.require_subcommand(1);
  SolveOptions options;
  std::string output;
  bool binary = false;

  CLI::App& solve = *app.add_subcommand("solve", "Solve a case");
  add_input(solve, options.input, "A .toml case");
  add_solve_options(solve, options);
  CLI::App& check = *app.add_subcommand("check", "Validate a case or a mesh, and list its groups, quality and memory");
  add_input(check, options.input, "A .toml case or a .msh mesh");
  CLI::App& mesh = *app.add_subcommand("mesh", "Write a mesh again, with another order or refined");
  add_input(mesh, options.input, "A .msh mesh, or a .toml case for its mesh");
  mesh.add_option("OUTPUT", output, "The .msh file to write")->required();
  mesh.add_flag("--binary", binary, "Write binary, which is faster to read");
  app.add_subcommand("info", "Show versions, back ends, and the GPU that each rank would take");
  for (CLI::App* command : {&solve, &check, &mesh}) {
    command
        ->add_option_function<int>(
            "--threads", [&](int count) { options.threads = count; },
            "Host threads on each rank (default: OMP_NUM_THREADS, or the rank's share of the cores)")
        ->check(CLI::Range(1, most_threads));
  }

  const auto separator = std::ranges::find(arguments, "--");
  if (separator != arguments.end()) options.petsc.assign(separator + 1, arguments.end());
  for (auto argument = arguments.begin(); argument != separator; ++argument) {
    if (argument->starts_with("-ksp_") || argument->starts_with("-pc_")) {
      throw Error(Status::bad_input, *argument + " is a PETSc option; put -- before all of those");
    }
  }
  if (!parse_arguments(app, {arguments.begin(), separator}, comm)) return;
  if (!(options.solver.rtol > 0 && options.solver.rtol < 1))
    throw Error(Status::bad_input, "--rtol must be above 0 and below 1");
  if (options.solver.coarse_size < 1) throw Error(Status::bad_input, "--coarse-size must be 1 or more");

  if (options.threads) start_threads(comm, options.threads);

  Log log(comm.is_root() ? stdout : nullptr, Log::style_of_stdout());
  if (solve.parsed()) {
    solve_command(comm, options, log);
  } else if (check.parsed()) {
    check_command(comm, options.input, log);
  } else if (mesh.parsed()) {
    mesh_command(comm, options.input, output, binary, log);
  } else {
    info_command(comm, log);
  }
}

}  // namespace
}  // namespace tessera

int main(int argc, char** argv) {
  return tessera::run_process([&](const tessera::Communicator& comm) { tessera::run(comm, {argv + 1, argv + argc}); });
}
