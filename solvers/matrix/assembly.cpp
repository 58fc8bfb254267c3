#include "solvers/matrix/assembly.hpp"

#include "kernels/device/thread_pool.hpp"

namespace tessera {

Graph pairs_of(const ElementSystem& system, bool only_linked, std::span<const Connectivity> further) {
  std::vector<Connectivity> blocks(further.begin(), further.end());
  for (const ElementBlock* block : system.all_blocks()) {
    if (block->is_linked || !only_linked) blocks.push_back({block->nodes.data(), block->count(), block->nodes_each()});
  }
  return node_pairs(system.device, blocks, system.layout.local());
}

BlockMatrix<double> assemble(const ElementSystem& system) {
  PatternCache single_use;
  return assemble(system, single_use);
}

BlockMatrix<double> assemble(const ElementSystem& system, PatternCache& patterns, bool only_linked) {
  if (system.matrix) return converted<double>(*system.matrix);
  return patterns.next([&](KnownPattern pattern) {
    if (!pattern) pattern = std::make_shared<const Graph>(pairs_of(system, only_linked));
    BlockMatrix<double> matrix = matrix_on(std::move(pattern), system.width, system.width);
    reassemble(system, matrix, only_linked);
    return matrix;
  });
}

void reassemble(const ElementSystem& system, BlockMatrix<double>& matrix, bool only_linked) {
  if (system.matrix) return convert(system.matrix->values, 1, matrix.values);
  matrix.values.zero();
  for (const ElementBlock* block : system.all_blocks()) {
    if (only_linked && !block->is_linked) continue;
    system.form(*block, [&](Count first, Count count, const double* values) {
      scatter_add(system.device, MatrixScatter<double>(block->view(system.width, first, count, values),
                                                       matrix.pattern(), matrix.values.data()));
    });
  }
}

void reassemble_mass(ElementSystem& system) {
  const Device device = system.device;
  if (!system.mass) system.mass = std::make_shared<BlockMatrix<double>>(matrix_on(pairs_of(system), 1, 1));
  BlockMatrix<double>& matrix = *system.mass;
  matrix.values.zero();
  for (const ElementBlock& block : system.blocks) {
    if (!block.mass) continue;
    const BlockMass& mass = *block.mass;
    const Count area = Count{block.nodes_each()} * block.nodes_each();
    const Count chunk =
        std::min(block.count(), (device.is_cuda() ? Count{1} << 23 : Count{available_threads()} << 16) / area);
    Buffer<double> values(device, chunk * area);
    for (Count first = 0; first < block.count(); first += chunk) {
      const Count count = std::min(chunk, block.count() - first);
      add_cell_masses(device, mass.view, first, count, 1, 1, nullptr, values.data());
      scatter_add(device, MatrixScatter<double>(block.view<double>(1, first, count, values.data()), matrix.pattern(),
                                                matrix.values.data()));
    }
  }
}

}  // namespace tessera
