#pragma once

#include <cstdint>
#include <vector>

#include "support/random.hpp"
#include "support/rows.hpp"

namespace stdpnet {

// Connects a source to each other cell of a torus independently, at a cost that follows the number
// of synapses drawn. Laid end to end, the cells' hazards -ln(1 - p) form a line on which the
// synapses are a Poisson process, so one exponential draw jumps straight to the next one.
class KernelSampler {
 public:
  // probability[rows down * side + columns right] is the chance of a synapse at that offset.
  KernelSampler(Unit side, const std::vector<double>& probability);

  // Appends the source's targets in rising order.
  void draw(Unit source, Stream stream, std::vector<Unit>& targets) const;

 private:
  Unit offset_at(double hazard) const;

  Unit side_;
  std::vector<double> cumulative_;  // Hazard up to and including each offset.
  std::vector<Unit> guide_;         // The first offset in each equal share of the total hazard.
  double shares_per_hazard_;
};

class Wiring {
 public:
  Wiring(Unit side, std::vector<std::uint8_t> inhibitory,
         const std::vector<double>& excitatory_kernel, const std::vector<double>& inhibitory_kernel,
         std::uint64_t seed);

  // The rows of sources first ... last - 1. They do not depend on how the sources are split up.
  Rows draw(Unit first, Unit last, int threads) const;

 private:
  std::vector<std::uint8_t> inhibitory_;
  KernelSampler from_excitatory_;
  KernelSampler from_inhibitory_;
  Stream stream_;
};

}  // namespace stdpnet
