#pragma once

#include <algorithm>
#include <span>

#include "engine/places.hpp"
#include "support/buffer.hpp"

namespace stdpnet {

// The units that fire in one step, in rising order within each type.
struct Spikes {
  std::span<const Unit> excitatory;
  std::span<const Unit> inhibitory;

  std::span<const Unit> from(Population source) const {
    return source == Population::inhibitory ? inhibitory : excitatory;
  }
};

// Joins the spikes of consecutive blocks.
class Arrivals {
 public:
  // Each list is followed by this many more units, so that its reader can fetch ahead blindly.
  static constexpr std::size_t kSpare = 32;

  explicit Arrivals(std::size_t units) : excitatory_(units + kSpare), inhibitory_(units + kSpare) {}

  void clear() { excitatory_count_ = inhibitory_count_ = 0; }

  void add(const Spikes& spikes) {
    std::ranges::copy(spikes.excitatory, &excitatory_[excitatory_count_]);
    std::ranges::copy(spikes.inhibitory, &inhibitory_[inhibitory_count_]);
    excitatory_count_ += spikes.excitatory.size();
    inhibitory_count_ += spikes.inhibitory.size();
  }

  Spikes all() const {
    return {{excitatory_.data(), excitatory_count_}, {inhibitory_.data(), inhibitory_count_}};
  }

 private:
  Buffer<Unit> excitatory_;
  Buffer<Unit> inhibitory_;
  std::size_t excitatory_count_ = 0;
  std::size_t inhibitory_count_ = 0;
};

}  // namespace stdpnet
