#include "solvers/supports.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

#include "mesh/node_shares.hpp"
#include "solvers/joints.hpp"

namespace tessera {
namespace {

/// A rigid motion is linear in x, so of all the contacts of one kind, those that span their affine hull say everything.
class ContactSieve {
 public:
  explicit ContactSieve(const BoundingBox& box) : centre_(box.centre()), size_(box.longest_side()) {}

  void add(Index part, Index other, int component, const Point& x) {
    auto& points = hulls_[{part, other, component}];
    // Each kept point is the farthest so far from the hull of those before it, which keeps lever arms long.
    std::array<Point, 3> axes{};
    Point candidate = 1 / size_ * (x - centre_);
    for (std::size_t i = 1; i < points.size(); ++i) {
      const auto offset = [&](const Point& point) {
        Point arm = point - points[0];
        for (const Point& axis : axes) arm += -dot(arm, axis) * axis;
        return arm;
      };
      if (norm(offset(candidate)) > norm(offset(points[i]))) std::swap(candidate, points[i]);
      const Point arm = offset(points[i]);
      if (norm(arm) > least_lever) axes[i - 1] = 1 / norm(arm) * arm;
    }
    if (points.size() < 4) points.push_back(candidate);
  }

  [[nodiscard]] std::vector<Contact> contacts() const {
    std::vector<Contact> all;
    for (const auto& [key, points] : hulls_) {
      for (const Point& at : points) all.push_back({key[0], key[1], key[2], at});
    }
    return all;
  }

 private:
  Point centre_;
  double size_;
  std::map<std::array<Index, 3>, std::vector<Point>> hulls_;
};

/// Collective. Each node's lowest part, on any rank, stands for the node; other parts there are pinned to it.
void pin_parts_together(const Body& body, std::vector<Index>& part_at, ContactSieve& sieve) {
  const Mesh& mesh = body.mesh;
  const NodeShares shares(mesh);
  shares.for_each([&](const NodeShare& share) {
    for (Index b = 0; b < std::ssize(mesh.blocks); ++b) {
      shares.visit_cells(share, b, [&](Index cell, std::span<const Index> nodes) {
        for (const Index node : nodes) {
          if (share.has(node)) part_at[node] = std::min(part_at[node], body.topology.parts[b][cell]);
        }
      });
    }
  });
  mesh.layout.combine(part_at, 1, [](Index a, Index b) { return std::min(a, b); });
  for (std::size_t b = 0; b < mesh.blocks.size(); ++b) {
    const auto pins = parallel_collect<std::array<Index, 2>>(mesh.blocks[b].size(), [&](Count cell, auto& found) {
      const Index part = body.topology.parts[b][cell];
      for (const Index node : mesh.blocks[b].nodes_of(cell)) {
        if (part != part_at[node]) found.push_back({part, node});
      }
    });
    for (const auto& [part, node] : pins) {
      for (int c = 0; c < body.formulation.width(); ++c) sieve.add(part, part_at[node], c, mesh.points[node]);
    }
  }
}

std::vector<Contact> gather_contacts(const Body& body, const Conditions& conditions, const BoundingBox& box,
                                     std::vector<Index>& part_at) {
  const Mesh& mesh = body.mesh;
  const int width = body.formulation.width();
  ContactSieve sieve(box);

  if (body.topology.part_count > 1) pin_parts_together(body, part_at, sieve);

  const auto fixed_entries = parallel_collect<Count>(mesh.cell_nodes_owned() * width, [&](Count entry, auto& found) {
    if (conditions.fixed[entry] != 0 && !conditions.constraints->is_dependent(entry)) found.push_back(entry);
  });
  for (const Count entry : fixed_entries)
    sieve.add(part_at[entry / width], ground, static_cast<int>(entry % width), mesh.points[entry / width]);
  for (const SideMatrices& sides : conditions.side_matrices) {  // convection ties a temperature to the ambient one
    if (sides.type == CellType::point1) continue;
    const std::size_t n = reference_cell(sides.type).node_count;
    for (std::size_t first = 0; first < sides.nodes.size(); first += n) {
      const auto matrix = std::span(sides.values).subspan(first * n, n * n);
      const bool on_axis = body.formulation.axisymmetric() &&
                           std::ranges::all_of(std::span(sides.nodes).subspan(first, n),
                                               [&](Index node) { return mesh.points[node][0] <= body.axis_tolerance; });
      if (on_axis || std::accumulate(matrix.begin(), matrix.end(), 0.0) <= 0) continue;
      sieve.add(part_at[sides.nodes[first]], ground, 0, mesh.points[sides.nodes[first]]);
    }
  }
  return gather_on(mesh.comm, 0, sieve.contacts());
}

Point without_noise(Point point, double scale) {
  for (double& value : point) value = std::abs(value) < 1e-7 * scale ? 0 : value;
  return point;
}

std::string direction_text(const Point& vector, int dim) {
  const Point unit = without_noise(1 / norm(vector) * vector, 1);
  if (std::ranges::count(unit, 0.0) != 2) return point_text(unit, dim);
  return {unit[0] != 0 ? 'x' : (unit[1] != 0 ? 'y' : 'z')};
}

std::string motion_text(const RigidMotion& motion, const BoundingBox& box, int dim) {
  const Point& turn = motion.rotation;
  if (norm(turn) < least_lever * norm(motion.translation))
    return "move along " + direction_text(motion.translation, dim);
  const double size = box.longest_side();
  const Point pivot = without_noise(box.centre() + size / dot(turn, turn) * cross(turn, motion.translation), size);
  if (dim == 2) return "rotate about " + point_text(pivot, dim);
  return fmt::format("rotate about the axis along {} through {}", direction_text(turn, dim), point_text(pivot, dim));
}

/// Collective.
std::string part_text(const Body& body, Index part) {
  if (body.topology.part_count == 1) return "the body";
  const Mesh& mesh = body.mesh;
  BoundingBox box;
  Global first_cell = std::numeric_limits<Global>::max();
  Count label = -1;
  for (std::size_t b = 0; b < mesh.blocks.size(); ++b) {
    const CellBlock& block = mesh.blocks[b];
    for (Count cell = 0; cell < block.size(); ++cell) {
      if (body.topology.parts[b][cell] != part) continue;
      for (const Index node : block.nodes_of(cell)) box.include(mesh.points[node]);
      if (block.ids[cell] < first_cell) label = block.labels[cell];
      first_cell = std::min(first_cell, block.ids[cell]);
    }
  }
  box.merge_over(mesh.comm);
  const Global lowest = mesh.comm.min(first_cell);
  const auto& groups = mesh.label_groups[mesh.comm.max(first_cell == lowest ? label : -1)];
  return fmt::format("the part with cell {} ({}from {} to {}; one of {} parts)", lowest,
                     groups.empty() ? "" : fmt::format("in group \"{}\", ", mesh.groups[groups.front()].title()),
                     point_text(box.low, mesh.dim), point_text(box.high, mesh.dim), body.topology.part_count);
}

}  // namespace

std::optional<std::string> free_motion(const Body& body, const Conditions& conditions) {
  const Communicator& comm = body.mesh.comm;
  const BoundingBox box = bounding_box(body.mesh);
  const Index parts = body.topology.part_count;
  std::vector<Index> part_at(body.mesh.points.size(), parts - 1);
  const std::vector<Contact> contacts = gather_contacts(body, conditions, box, part_at);
  const Joints joints(body, *conditions.constraints, std::move(part_at), box);
  const bool has_joints = !body.model.equations.rows.empty();
  std::optional<Mechanism> mechanism;
  if (comm.is_root())
    mechanism =
        find_mechanism(body.formulation, parts + static_cast<Index>(joints.loose_ids.size()), contacts, joints.bonds);
  const auto moving = static_cast<Index>(comm.max<Count>(mechanism ? mechanism->part : -1));
  if (moving < 0) return std::nullopt;
  const std::string part = moving < parts ? part_text(body, moving) : "";
  std::string message;
  if (mechanism) {
    if (moving >= parts) {
      message = node_text(joints.loose_ids[moving - parts]) +
                ", or its rotation, is free to move with whatever follows it. Fix it, or the nodes that it joins";
    } else if (body.formulation.physics == Physics::heat) {
      message =
          "the temperature of " + part + " is free to take any level. Give it a temperature or a convection boundary";
    } else {
      std::vector<std::string> motions;
      for (const RigidMotion& motion : mechanism->motions) motions.push_back(motion_text(motion, box, body.mesh.dim));
      message = fmt::format(
          "{} is free to {}{}. Fix a displacement that stops {}", part, fmt::join(motions, ", to "),
          mechanism->is_hinged && !has_joints ? ", since it meets other parts only at points or along a line" : "",
          motions.size() > 1 ? "each" : "that");
    }
    if (parts > 1) message += ", or tie the parts, or mesh them so that they share faces (BooleanFragments in Gmsh)";
  }
  comm.broadcast(message);
  return message;
}

}  // namespace tessera
