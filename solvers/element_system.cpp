#include "solvers/element_system.hpp"

#include <algorithm>

#include "kernels/threads.hpp"

namespace tessera {
namespace {

/// make(i, values) writes item i's `each` values, on the host's threads. A run at a time is staged for the device.
template <class Make>
void fill(Buffer<Index>& buffer, Count each, const Make& make) {
  const Count count = buffer.size() / each, run = std::min(count, (Count{1} << 22) / each);
  Buffer<Index> staged(Device(), run * each);
  for (Count first = 0; first < count; first += run) {
    const Count items = std::min(run, count - first);
    parallel_for(items, [&](Count i) { make(first + i, staged.data() + i * each); });
    buffer.device().transfer(buffer.data() + first * each, staged.data(), items * each * sizeof(Index));
  }
}

ElementBlock upload_cells(const ElementSystem& system, const Body& body, const CellSet& set) {
  const CellBlock& cells = body.mesh.blocks[set.block];
  const Count each = cells.reference().node_count, count = std::ssize(set.cells);
  ElementBlock block{.type = cells.type, .nodes = {system.device, count * each}, .materials = {system.device, count}};

  std::span<const Index> order = set.cells;
  std::vector<Index> border_first;
  if (const Count owned = system.layout.owned(); system.layout.local() > owned) {
    border_first.assign(order.begin(), order.end());
    const auto has_ghost = [&](Index cell) { return std::ranges::max(cells.nodes_of(cell)) >= owned; };
    block.border_cells = std::ranges::stable_partition(border_first, has_ghost).begin() - border_first.begin();
    order = border_first;
  }
  fill(block.nodes, each,
       [&](Count i, Index* nodes) { std::copy_n(cells.nodes.data() + order[i] * each, each, nodes); });
  fill(block.materials, 1, [&](Count i, Index* material) { *material = body.material_of(cells, order[i]); });

  const BasisView& basis = block.basis.emplace(cells.type, set.degree, system.device).view();
  block.cells = CellsView{.formulation = body.formulation,
                          .count = count,
                          .nodes = block.nodes.data(),
                          .points = system.points.data(),
                          .materials = block.materials.data(),
                          .constants = system.constants.data(),
                          .geometry = basis,
                          .basis = basis};
  block.groups.emplace(system.device, *block.cells, cells.type, set.degree, set.is_affine);
  return block;
}

}  // namespace

void ElementBlock::form(Device device, const MatrixConsumer& consume) const {
  if (cells) {
    form_cell_matrices(device, *cells, consume);
  } else {
    consume(0, count(), given.data());
  }
}

bool ElementSystem::is_quadratic() const {
  const auto has_midside_nodes = [](const auto& block) { return reference_cell(block.type).order == 2; };
  return layout.comm().any(std::ranges::any_of(blocks, has_midside_nodes) ||
                           std::ranges::any_of(*outlines, has_midside_nodes));
}

ElementSystem make_element_system(Device device, const Body& body, const Conditions& conditions) {
  ElementSystem system{.device = device,
                       .layout = body.mesh.layout,
                       .width = body.formulation.width(),
                       .dim = body.mesh.dim,
                       .box = bounding_box(body.mesh)};
  body.mesh.comm.together([&] {
    system.points = {device, body.mesh.points};
    system.fixed = {device, conditions.fixed};
    system.constants = {device, body.constants};
    for (const CellSet& set : body.sets) system.blocks.push_back(upload_cells(system, body, set));
    for (const SideMatrices& sides : conditions.side_matrices) {
      system.blocks.push_back({.type = sides.type, .nodes = {device, sides.nodes}, .given = {device, sides.values}});
    }
  });
  return system;
}

}  // namespace tessera
