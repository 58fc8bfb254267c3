#include "mesh/locate.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "kernels/element_math.hpp"
#include "kernels/threads.hpp"

namespace tessera {
namespace {

/// The point of a cell, or of one of its faces or edges, that is nearest to a target. Gauss-Newton steps, kept inside.
class NearestPoint {
 public:
  NearestPoint(const Mesh& mesh, const CellBlock& block, Index cell, const Point& target)
      : mesh_(&mesh), cell_(&block.reference()), nodes_(block.nodes_of(cell)), target_(target) {}

  /// `local` lists the piece's nodes in the cell. Replaces `best` if it finds a nearer point.
  void search(CellType type, const std::vector<int>& local, CellPoint& best) const {
    const ReferenceCell& piece = reference_cell(type);
    std::vector<double> values(piece.node_count);
    std::vector<Point> gradients(piece.node_count);
    const BasisView basis{piece.node_count, 1, nullptr, values.data(), gradients.data()};
    const auto position = [&](int a) {
      Point x = mesh_->points[nodes_[local[a]]];
      if (mesh_->dim == 2) x[2] = target_[2];
      return x;
    };
    Point xi = piece.centre();
    for (int iteration = 0; iteration < 50; ++iteration) {  // slow only where the Jacobian vanishes
      piece.evaluate(xi, values, gradients);
      const Point miss = target_ - position_at(basis, 0, position);
      if (norm(miss) < best.distance) {
        best.xi = position_at(basis, 0, [&](int a) { return cell_->positions[local[a]]; });
        best.distance = norm(miss);
      }
      const Matrix<3, 3> j = jacobian<3, 3>(basis, 0, position);
      Matrix<3, 3> normal{};  // JᵀJ, with ones for the directions that the piece lacks
      for (int d = 0; d < 3; ++d) {
        normal[d] = transpose_times(j, Point{j[0][d], j[1][d], j[2][d]});
        if (d >= piece.dim) normal[d][d] = 1;
      }
      const Point next =
          piece.clamp(xi + times(inverse_transpose(normal, determinant(normal)), transpose_times(j, miss)));
      if (!(norm(next - xi) > 1e-15)) break;
      xi = next;
    }
  }

 private:
  const Mesh* mesh_;
  const ReferenceCell* cell_;
  std::span<const Index> nodes_;
  Point target_;
};

CellPoint nearest_in_cell(const Mesh& mesh, Index b, Index cell, const Point& target) {
  const ReferenceCell& reference = mesh.blocks[b].reference();
  const NearestPoint nearest(mesh, mesh.blocks[b], cell, target);
  CellPoint best{b, cell, {}, std::numeric_limits<double>::infinity()};
  std::vector<int> all(reference.node_count);
  std::iota(all.begin(), all.end(), 0);
  nearest.search(reference.type, all, best);
  for (const Entity& entity : reference.entities) nearest.search(entity.type, entity.nodes, best);
  return best;
}

}  // namespace

Location locate(const Mesh& mesh, const Point& point) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  Location location;
  double nearest = infinity, rounding = 0;
  for (Index b = 0; b < std::ssize(mesh.blocks); ++b) {
    const auto candidates =
        parallel_collect<std::pair<CellPoint, double>>(mesh.blocks[b].size(), [&](Count cell, auto& found) {
          BoundingBox box;
          for (const Index node : mesh.blocks[b].nodes_of(cell)) box.include(mesh.points[node]);
          const double size = box.longest_side();
          for (int d = 0; d < mesh.dim; ++d) {  // a curved cell may bulge past its nodes
            if (!(point[d] > box.low[d] - size / 4 && point[d] < box.high[d] + size / 4)) return;
          }
          found.emplace_back(nearest_in_cell(mesh, b, static_cast<Index>(cell), point), size);
        });
    for (const auto& [candidate, size] : candidates) {
      if (candidate.distance > size / 10) continue;
      location.cells.push_back(candidate);
      nearest = std::min(nearest, candidate.distance);
      rounding = std::max(rounding, 1e-9 * size + 1e-14 * norm(point));
    }
  }
  nearest = mesh.comm.min(nearest);
  rounding = mesh.comm.max(rounding);
  std::erase_if(location.cells, [&](const CellPoint& candidate) { return candidate.distance > nearest + rounding; });
  location.found = nearest < infinity;
  location.distance = nearest > rounding ? nearest : 0;
  return location;
}

}  // namespace tessera
