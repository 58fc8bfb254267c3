#include "solvers/conditions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "kernels/threads.hpp"
#include "solvers/cell_loads.hpp"
#include "solvers/selection.hpp"
#include "solvers/surface_loads.hpp"

namespace tessera {
namespace {

/// Returns at how many of this rank's own nodes it replaced a different value. `fixed_entries` lists those that
/// boundaries have set so far.
Count fix_nodes(const Body& body, const Boundary& boundary, Index number, const Selection& selection,
                std::vector<Count>& fixed_entries, Conditions& conditions) {
  const int width = body.formulation.width();
  std::vector<double> changes(selection.nodes.size());
  double largest = 0;
  body.mesh.comm.together([&] {
    for (int c = 0; c < width; ++c) {
      const auto& field = boundary.fixed[c];
      for (std::size_t i = 0; field && i < selection.nodes.size(); ++i) {
        const Count entry = Count{selection.nodes[i]} * width + c;
        const double value = (*field)(body.mesh.points[selection.nodes[i]]);
        largest = std::max(largest, std::abs(value));
        if (conditions.fixed_by[entry] >= 0 && selection.nodes[i] < body.mesh.layout.owned()) {
          changes[i] = std::max(changes[i], std::abs(value - conditions.values[entry]));
        }
        if (conditions.fixed_by[entry] < 0) fixed_entries.push_back(entry);
        conditions.fixed[entry] = 1;
        conditions.values[entry] = value;
        conditions.fixed_by[entry] = number;
      }
    }
  });
  for (const Count entry : fixed_entries) largest = std::max(largest, std::abs(conditions.values[entry]));
  largest = body.mesh.comm.max(largest);
  return std::ranges::count_if(changes, [&](double change) { return change > 1e-9 * largest; });
}

/// Says what was selected, so that a `where` or a number that takes too little, or the wrong thing, shows in the log.
void describe(const Body& body, const Boundary& boundary, const Selection& selection, double extent,
              Reporter& reporter) {
  const Mesh& mesh = body.mesh;
  const char* members = members_name(mesh, selection.dim);
  std::string text = "the nodes of its cells";
  if (selection.dim < mesh.dim) text = fmt::format("{} {}", mesh.comm.sum(std::ssize(selection.patches)), members);
  if (selection.dim == mesh.dim - 1) text += fmt::format(", area {:.6g}", extent);
  reporter.note(fmt::format("boundary {}: {}", boundary.name, text));
  if (selection.near_misses == 0) return;
  reporter.warn(
      fmt::format("{}: {} {} are left out, since `where` holds at their corners but not at their other nodes. "
                  "On a curved surface, widen it or use a physical group",
                  boundary.origin, selection.near_misses, members));
}

}  // namespace

Conditions make_conditions(const Body& body, const Step& step, Reporter& reporter) {
  const Mesh& mesh = body.mesh;
  const int width = body.formulation.width();
  const std::size_t entries = mesh.points.size() * width;
  Conditions conditions;
  run_side_by_side({[&] { conditions.values.resize(entries); }, [&] { conditions.load.resize(entries); },
                    [&] { conditions.fixed_by.resize(entries, -1); }, [&] { conditions.fixed.resize(entries); }});

  if (body.formulation.axisymmetric() && body.formulation.physics == Physics::elasticity) {
    for (Count node = 0; node < mesh.node_count(); ++node) {  // a solid ring of radius 0 cannot open
      if (mesh.points[node][0] <= body.axis_tolerance) conditions.fixed[node * width] = 1;
    }
  }
  std::vector<Count> fixed_entries;
  for (Index number = 0; number < std::ssize(step.boundaries); ++number) {
    const Boundary& boundary = step.boundaries[number];
    const Selection selection = select(body, boundary);
    const double extent = extent_of(body, selection);
    describe(body, boundary, selection, extent, reporter);
    const Count replaced = mesh.comm.sum(fix_nodes(body, boundary, number, selection, fixed_entries, conditions));
    if (replaced > 0) {
      reporter.warn(fmt::format("{}: at {} of its nodes this boundary replaces an earlier one's different value",
                                boundary.origin, replaced));
    }
    add_surface_loads(body, boundary, selection, extent, conditions);
  }
  CellLoads(body, step).add_to(conditions.load);
  mesh.layout.combine(conditions.load, width);
  return conditions;
}

}  // namespace tessera
