#pragma once

// Exponential decay.
//
//   k = exp(-1 ms / tau)

#include <array>
#include <cmath>

namespace stdpnet::model {

// The engine never asks a rule to cover more steps than this at once.
constexpr int kLongestRest = 319;

class Decay {
 public:
  explicit Decay(double tau) : rate_(1 / tau) {
    for (int steps = 0; steps <= kLongestRest; ++steps) powers_[steps] = std::exp(-rate_ * steps);
  }

  // k^steps
  double over(int steps) const { return powers_[steps]; }

  // -ln k
  double rate() const { return rate_; }

 private:
  double rate_;
  std::array<double, kLongestRest + 1> powers_;
};

}  // namespace stdpnet::model
