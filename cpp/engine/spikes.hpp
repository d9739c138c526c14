#pragma once

#include <algorithm>
#include <bit>
#include <span>
#include <vector>

#include "engine/places.hpp"
#include "model/step.hpp"

namespace stdpnet {

// The units that fire in one step, in rising order within each type.
struct Spikes {
  std::span<const Unit> excitatory;
  std::span<const Unit> inhibitory;
};

// The units of one type that fired in one step, in rising order.
class alignas(128) SpikeList {  // Threads write to theirs at every step.
 public:
  const Unit* begin() const { return units_.data(); }
  const Unit* end() const { return begin() + size_; }
  std::size_t size() const { return size_; }

  // A unit further down the list, whose data is worth fetching early. Near the end, it is any unit.
  static Unit well_after(const Unit& listed) { return (&listed)[kSpare]; }

  void clear() { size_ = 0; }

  void append(std::span<const Unit> units) {
    if (size_ + units.size() + kSpare > units_.size()) units_.resize(size_ + units.size() + kSpare);
    std::ranges::copy(units, &units_[size_]);
    size_ += units.size();
  }

 private:
  static constexpr std::size_t kSpare = 32;

  std::vector<Unit> units_;
  std::size_t size_ = 0;
};

// The whole network's spikes in the latest step, and in as many before it as may still be on their
// way along an axon.
class SpikeLog {
 public:
  int depth() const { return depth_; }

  // Forgets all spikes.
  void set_depth(int depth) {
    depth_ = depth;
    lists_.assign(2 * std::bit_ceil(depth + 1u), {});
  }

  // Steps before the run's start have no spikes.
  SpikeList& at(Step step, Population source) {
    return lists_[(2 * step + (source == Population::inhibitory)) & (std::ssize(lists_) - 1)];
  }

  void clear(Step step) {
    at(step, Population::excitatory).clear();
    at(step, Population::inhibitory).clear();
  }

  void add(Step step, const Spikes& spikes) {
    at(step, Population::excitatory).append(spikes.excitatory);
    at(step, Population::inhibitory).append(spikes.inhibitory);
  }

 private:
  int depth_ = 0;
  std::vector<SpikeList> lists_{2};
};

}  // namespace stdpnet
