#pragma once

#include <cmath>
#include <cstdint>

namespace stdpnet {

// What a stream is drawn for. Runs depend on these numbers: never renumber them.
enum class Purpose : std::uint64_t {
  unit_types = 1,
  wiring = 2,
  input_units = 3,
  background = 4,
  stimulus = 5,
  groups = 6,
  shuffles = 7,
  injury = 8,
  delays = 9,
  death = 10,
  regrowth = 11,
  killing = 12,
  projecting = 13,
};

// Counter-based random numbers (SplitMix64 on a hashed key). A stream is a pure function of its
// name, so no generator state is shared between threads or saved in checkpoints.
class Stream {
 public:
  Stream(std::uint64_t seed, Purpose purpose)
      : counter_(mix(mix(seed + kStride) + static_cast<std::uint64_t>(purpose))) {}

  // An independent stream for one unit, step or presentation.
  Stream child(std::uint64_t index) const { return Stream(mix(counter_ ^ mix(index + kStride))); }

  std::uint64_t bits() { return mix(counter_ += kStride); }

  // In [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }

  double exponential() { return -std::log(1.0 - uniform()); }

 private:
  static constexpr std::uint64_t kStride = 0x9e3779b97f4a7c15;

  explicit Stream(std::uint64_t counter) : counter_(counter) {}

  static std::uint64_t mix(std::uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
  }

  std::uint64_t counter_;
};

}  // namespace stdpnet
