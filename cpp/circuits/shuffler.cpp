#include "circuits/shuffler.hpp"

#include <limits>
#include <utility>

namespace stdpnet {

constexpr std::size_t kBucketsPerEdge = 8;
constexpr std::size_t kBatch = 64;

EdgeShuffler::EdgeShuffler(Rows rows, const std::vector<std::uint8_t>& classes, std::uint64_t seed)
    : rows_(std::move(rows)), classes_(256), stream_(seed, Purpose::shuffles) {
  rows_.check(static_cast<Unit>(rows_.size()));
  require(classes.size() == rows_.targets.size() &&
              classes.size() <= std::numeric_limits<std::uint32_t>::max(),
          "every edge needs a class");
  buckets_.resize(kBucketsPerEdge * rows_.targets.size());
  for (Unit source = 0; source < rows_.size(); ++source) {
    for (auto edge = rows_.offsets[source]; edge < rows_.offsets[source + 1]; ++edge) {
      classes_[classes[edge]].push_back({static_cast<std::uint32_t>(edge), source});
      count(source, rows_.targets[edge], 1);
    }
  }
}

std::size_t EdgeShuffler::bucket(Unit source, Unit target) const {
  const std::uint64_t scattered = target * 0x9E3779B9u;
  return kBucketsPerEdge * rows_.offsets[source] +
         (scattered * kBucketsPerEdge * rows_[source].size() >> 32);
}

void EdgeShuffler::count(Unit source, Unit target, int change) {
  std::uint8_t& counter = buckets_[bucket(source, target)];
  if (counter < std::numeric_limits<std::uint8_t>::max()) counter += change;
}

bool EdgeShuffler::may_connect(Unit source, Unit target) const {
  if (!buckets_[bucket(source, target)]) return source != target;
  Unit clashes = source == target;
  for (const Unit existing : rows_[source]) clashes += existing == target;
  return clashes == 0;
}

// The partners are drawn first, so that their cache misses overlap.
void EdgeShuffler::offer_swaps(std::span<const Edge> some, const std::vector<Edge>& partners) {
  Edge others[kBatch];
  for (Edge& other : std::span(others, some.size())) {
    other = partners[(stream_.bits() >> 32) * partners.size() >> 32];
  }
  for (std::size_t index = 0; index < some.size(); ++index) {
    const Edge edge = some[index], other = others[index];
    for (const Unit target : {rows_.targets[edge.position], rows_.targets[other.position]}) {
      __builtin_prefetch(&buckets_[bucket(other.source, target)]);
    }
  }
  for (std::size_t index = 0; index < some.size(); ++index) {
    const Edge edge = some[index], other = others[index];
    Unit &target = rows_.targets[edge.position], &other_target = rows_.targets[other.position];
    if (!may_connect(edge.source, other_target) || !may_connect(other.source, target)) continue;
    count(edge.source, target, -1);
    count(other.source, other_target, -1);
    std::swap(target, other_target);
    count(edge.source, target, 1);
    count(other.source, other_target, 1);
  }
}

const std::vector<Unit>& EdgeShuffler::shuffle(int rounds) {
  for (int round = 0; round < rounds; ++round) {
    for (const std::vector<Edge>& edges : classes_) {
      for (std::size_t first = 0; first < edges.size(); first += kBatch) {
        offer_swaps(std::span(edges).subspan(first, std::min(kBatch, edges.size() - first)), edges);
      }
    }
  }
  return rows_.targets;
}

}  // namespace stdpnet
