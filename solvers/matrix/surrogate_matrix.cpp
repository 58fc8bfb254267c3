#include "solvers/matrix/surrogate_matrix.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "kernels/algebra/listed_entries.hpp"
#include "solvers/matrix/wide_links.hpp"

namespace tessera {
namespace {

constexpr double spring_share_at_links = 1e-8, spring_share_of_free_body = 1e-10;

/// A system that borrows another's elements, with these entries fixed and no links.
ElementSystem sharing_elements(const ElementSystem& system, const std::vector<std::uint8_t>& fixed) {
  ElementSystem shared{.device = system.device,
                       .layout = system.layout,
                       .width = system.width,
                       .dim = system.dim,
                       .box = system.box,
                       .borrowed_blocks = system.all_blocks(),
                       .mass = system.mass,
                       .outlines = system.outlines,
                       .has_tangents = system.has_tangents,
                       .worst_quality = system.worst_quality,
                       .angle_nodes = system.angle_nodes,
                       .name_of_entry = system.name_of_entry};
  system.layout.comm().together([&] {
    shared.points = {system.device, system.points.size()};
    system.device.copy(shared.points.data(), system.points.data(), system.points.bytes());
    shared.fixed = {system.device, fixed};
  });
  return shared;
}

/// The owned entries that the links join, ascending.
std::vector<Count> entries_joined_by(const ElementSystem& system, const LinkTable& links) {
  std::vector<Count> entries = LinkMap<double>(system, links).masters().download();
  entries.insert(entries.end(), links.dependents.begin(), links.dependents.end());
  std::ranges::sort(entries);
  return entries;
}

}  // namespace

std::unique_ptr<SurrogateMatrix> SurrogateMatrix::make_if_needed(const ConstrainedMatrix& real, bool is_free) {
  const ElementSystem& system = real.system();
  if (system.is_symmetric && !system.has_links && !is_free) return nullptr;
  std::vector<std::uint8_t> fixed = system.fixed.download();
  if (!system.is_symmetric)
    return std::make_unique<SurrogateMatrix>(real, sharing_elements(system, fixed), std::vector<Count>(), 0);

  LinkTable narrow = system.links;
  LinkTable wide = release_wide_links(system.layout, system.width, narrow, fixed);
  if (!is_free && !system.layout.comm().any(wide.size() > 0)) return nullptr;
  std::vector<Count> sprung;
  if (is_free) {
    sprung.resize(system.owned_size());
    std::iota(sprung.begin(), sprung.end(), 0);
  } else {
    sprung = entries_joined_by(system, wide);
  }
  ElementSystem relaxed = sharing_elements(system, fixed);
  relaxed.links = std::move(narrow);
  relaxed.released = std::move(wide);
  relaxed.has_links = relaxed.has_released = true;
  relaxed.links_turn = system.links_turn;
  return std::make_unique<SurrogateMatrix>(real, std::move(relaxed), sprung,
                                           is_free ? spring_share_of_free_body : spring_share_at_links);
}

SurrogateMatrix::SurrogateMatrix(const ConstrainedMatrix& real, ElementSystem system,
                                 const std::vector<Count>& spring_entries, double spring_share)
    : real_(&real), system_(std::move(system)), spring_share_(spring_share) {
  const Device device = system_.device;
  const Count width = system_.width;
  std::vector<Index> nodes;
  std::vector<Count> places;
  for (const Count entry : spring_entries) {
    const auto node = static_cast<Index>(entry / width);
    if (nodes.empty() || nodes.back() != node) nodes.push_back(node);
    places.push_back((std::ssize(nodes) - 1) * width * width + entry % width * (width + 1));
  }
  system_.layout.comm().together([&] {
    if (!nodes.empty()) {
      spring_entries_ = {device, spring_entries};
      spring_places_ = {device, places};
      system_.blocks.push_back({.type = CellType::point1,
                                .nodes = {device, nodes},
                                .is_linked = true,
                                .given = zeros<double>(device, std::ssize(nodes) * width * width)});
    }
    take_values();
  });
  matrix_ = std::make_unique<ConstrainedMatrix>(system_, OperatorForm::automatic);
}

void SurrogateMatrix::refresh() {
  system_.layout.comm().together([&] { take_values(); });
  matrix_->refresh();
}

void SurrogateMatrix::take_values() {
  const ElementSystem& real = real_->system();
  system_.constants = {real.device, real.constants.download()};
  system_.mass_factor = real.mass_factor;
  if (system_.links_turn) {
    system_.links.take_weights(real.links);
    system_.released.take_weights(real.links);
  }
  if (real.matrix) system_.matrix = std::make_shared<BlockMatrix<double>>(symmetric_part(*real.matrix));
  if (spring_entries_.size() == 0) return;
  Buffer<double> shares = converted<double>(real_->diagonal(), spring_share_),
                 springs(real.device, spring_entries_.size());
  ListedEntries<double>::take(spring_entries_, shares.data(), springs.data(), false);
  ListedEntries<double>::put(spring_places_, springs.data(), system_.blocks.front().given.data(), false);
  real.device.synchronize();
}

}  // namespace tessera
