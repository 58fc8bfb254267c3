#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <optional>

#include "io/base/files.hpp"
#include "io/base/limits.hpp"
#include "io/gmsh/reader.hpp"
#include "src/bench/bench.hpp"
#include "src/runtime/backend_choice.hpp"
#include "src/runtime/command_line.hpp"
#include "src/runtime/process.hpp"

namespace tessera {
namespace {

std::string to_json(const Bench& bench) {
  auto rows = nlohmann::ordered_json::array();
  for (const Measurement& row : bench.measurements()) {
    rows.push_back({{"case", row.name},
                    {"contender", row.contender},
                    {"seconds", row.seconds},
                    {"rate", row.rate},
                    {"unit", row.unit},
                    {"largest_error", row.errors.largest()},
                    {"mean_error", row.errors.mean()}});
  }
  return nlohmann::ordered_json{
             {"format", 1}, {"device", tessera_context_description(bench.own())}, {"measurements", rows}}
             .dump(2) +
         "\n";
}

void run_bench(const Communicator& comm, const std::vector<std::string>& arguments) {
  CLI::App app("Times Tessera's kernels beside their peers, on random data.", "tessera-bench");
  app.require_subcommand(1);
  CLI::App& gemm = *app.add_subcommand("gemm", "Dense products: large, batched, device-launched and on host arrays");
  CLI::App& scatter = *app.add_subcommand("scatter", "The histogram, scatter-add and the sparse product");
  CLI::App& apply = *app.add_subcommand("apply", "The elasticity product in each operator form, and assembly");
  CLI::App& refresh = *app.add_subcommand("refresh", "New values in a solver, beside assembly and set-up from nothing");
  CLI::App& tangent = *app.add_subcommand("tangent", "The product with the stored tangent of a nonlinear solid");
  CLI::App& factor = *app.add_subcommand("factor", "The sparse direct solver, on a cube and on a plate");
  BackendRequest request = BackendRequest::automatic;
  Count cells = 0, unknowns = 0;
  MeshOptions mesh_options;
  bool small = false, is_reduced = false, with_mumps = false;
  int volume_modes = 1;
  std::string type_name = "tet10", json_path, mesh_path;
  for (CLI::App* command : {&gemm, &scatter, &apply, &refresh, &tangent, &factor}) {
    add_choice(*command, "--backend", request, backend_request_names, "auto takes the GPU if every rank has one");
    command->add_option("--json", json_path, "Also write the figures to this file");
  }
  for (CLI::App* command : {&gemm, &scatter})
    command->add_flag("--small", small, "Use small sizes, as the CPU always does");
  for (CLI::App* command : {&apply, &refresh, &tangent}) {
    command->add_option("--cells", cells, "Bricks along each side of the cube (default: 74 tet10 on a GPU, else 16)")
        ->check(CLI::Range(command == &refresh ? 2 : 1, 10'000));
    command->add_option("--type", type_name, "A 3D cell type")->capture_default_str();
  }
  apply.add_option("--mesh", mesh_path, "A 3D .msh file, in place of the cube");
  apply.add_option("--refine", mesh_options.refine, "Halve every edge this many times")
      ->check(CLI::Range(0, most_refinements));
  tangent.add_flag("--reduced", is_reduced, "Give a quadratic brick 8 points, not 27");
  tangent.add_option("--modes", volume_modes, "Volume modes of a cell")
      ->check(CLI::Range(0, most_volume_modes))
      ->capture_default_str();
  factor.add_option("--unknowns", unknowns, "About so many (default: 1,000,000 on a GPU, else 100,000)")
      ->check(CLI::Range(100, 100'000'000));
  factor.add_flag("--mumps", with_mumps, "Time MUMPS too");
  if (!parse_arguments(app, arguments, comm)) return;
  const auto type = cell_type_named(type_name);
  if (!type || reference_cell(*type).dim != 3)
    throw Error(Status::bad_input, "--type must be a 3D cell type, such as tet10 or hex8");

  std::optional<OutputFile> json;
  if (!json_path.empty()) json.emplace(comm, json_path, std::vector<std::filesystem::path>());
  const Device device = choose_backend(comm, request).device;
  Bench bench(comm, device, !apply.parsed() && !tangent.parsed() && (small || !device.is_cuda()));
  if (comm.is_root()) fmt::print("on {}\n", tessera_context_description(bench.own()));
  if (gemm.parsed()) bench_gemm(bench);
  if (scatter.parsed()) bench_scatter(bench);
  if (unknowns == 0) unknowns = device.is_cuda() ? 1'000'000 : 100'000;
  if (factor.parsed()) bench_factor(bench, unknowns, with_mumps);
  if (cells == 0) cells = device.is_cuda() && type == CellType::tet10 ? 74 : 16;
  if (refresh.parsed()) bench_refresh(bench, make_cube(comm, cells, *type));
  if (tangent.parsed())
    bench_tangent(bench, elastic_system(device, make_cube(comm, cells, *type)), is_reduced, volume_modes);
  if (apply.parsed()) {
    Mesh mesh = mesh_path.empty() ? make_cube(comm, cells, *type) : read_gmsh(comm, mesh_path);
    if (mesh.dim != 3) throw mesh.error("this benchmark needs a 3D mesh");
    bench_apply(bench, elastic_system(device, std::move(mesh), mesh_options));
  }
  if (!json) return;
  json->write(to_json(bench));
  json->commit();
}

}  // namespace
}  // namespace tessera

int main(int argc, char** argv) {
  return tessera::run_process(
      [&](const tessera::Communicator& comm) { tessera::run_bench(comm, {argv + 1, argv + argc}); });
}
