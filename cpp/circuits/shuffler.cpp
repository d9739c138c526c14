#include "circuits/shuffler.hpp"

#include <limits>
#include <utility>

namespace stdpnet {

EdgeShuffler::EdgeShuffler(Rows rows, const std::vector<std::uint8_t>& classes, std::uint64_t seed)
    : rows_(std::move(rows)), classes_(256), stream_(seed, Purpose::shuffles) {
  rows_.check(static_cast<Unit>(rows_.size()));
  require(classes.size() == rows_.targets.size() &&
              classes.size() <= std::numeric_limits<std::uint32_t>::max(),
          "every edge needs a class");
  for (Unit source = 0; source < rows_.size(); ++source) {
    for (auto edge = rows_.offsets[source]; edge < rows_.offsets[source + 1]; ++edge) {
      classes_[classes[edge]].push_back({static_cast<std::uint32_t>(edge), source});
    }
  }
}

bool EdgeShuffler::may_connect(Unit source, Unit target) const {
  Unit clashes = source == target;
  for (const Unit existing : rows_[source]) clashes += existing == target;
  return clashes == 0;
}

const std::vector<Unit>& EdgeShuffler::shuffle(int rounds) {
  for (int round = 0; round < rounds; ++round) {
    for (const std::vector<Edge>& edges : classes_) {
      for (const Edge edge : edges) {
        const Edge other = edges[(stream_.bits() >> 32) * edges.size() >> 32];
        Unit &target = rows_.targets[edge.position], &other_target = rows_.targets[other.position];
        if (may_connect(edge.source, other_target) && may_connect(other.source, target)) {
          std::swap(target, other_target);
        }
      }
    }
  }
  return rows_.targets;
}

}  // namespace stdpnet
