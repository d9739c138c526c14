#pragma once

#include <cstdint>
#include <vector>

#include "support/random.hpp"
#include "support/rows.hpp"

namespace stdpnet {

// The delay between two units, in steps. It does not depend on what other synapses there are.
class DelayRule {
 public:
  // Drawn uniformly.
  DelayRule(int least, int greatest, std::uint64_t seed)
      : least_(least), choices_(greatest - least + 1), stream_(seed, Purpose::delays) {}

  // By rows down * side + columns right from the source, on a torus.
  DelayRule(Unit side, std::vector<std::uint8_t> by_offset)
      : side_(side), by_offset_(std::move(by_offset)) {
    require(side > 0 && by_offset_.size() == std::size_t{side} * side, "each offset needs a delay");
  }

  std::uint8_t between(Unit source, Unit target) const {
    if (by_offset_.empty()) {
      const double drawn = stream_.child(std::uint64_t{source} << 32 | target).uniform();
      return static_cast<std::uint8_t>(least_ + static_cast<int>(drawn * choices_));
    }
    const auto ahead = [this](Unit from, Unit to) { return (to + side_ - from) % side_; };
    return by_offset_[ahead(source / side_, target / side_) * side_ +
                      ahead(source % side_, target % side_)];
  }

 private:
  int least_ = 0;
  int choices_ = 0;
  Stream stream_{0, Purpose::delays};
  Unit side_ = 0;
  std::vector<std::uint8_t> by_offset_;
};

}  // namespace stdpnet
