#pragma once

#include <cstdint>
#include <vector>

#include "support/random.hpp"
#include "support/rows.hpp"
#include "wiring/offset_table.hpp"

namespace stdpnet {

// Connects a source to each cell of a torus independently, at a cost that follows the number
// of synapses drawn. Laid end to end, the cells' hazards -ln(1 - p) form a line on which the
// synapses are a Poisson process, so one exponential draw jumps straight to the next one.
class KernelSampler {
 public:
  // probability[rows down * side + columns right] is the chance of a synapse at that offset.
  KernelSampler(Unit side, const std::vector<double>& probability);

  // Appends the targets around a cell, in rising order.
  void draw(Unit centre, bool reaches_centre, Stream stream, std::vector<Unit>& targets) const;

 private:
  OffsetTable hazards_;
};

// From the units of another area onto a torus.
class AreaWiring {
 public:
  AreaWiring(Unit side, const std::vector<double>& kernel, std::uint64_t seed)
      : cells_(std::ssize(kernel)), kernel_(side, kernel), stream_(seed, Purpose::wiring) {}

  // The rows of the sources from `first` on, each around its centre. A negative one has no row.
  Rows draw(Unit first, std::span<const std::int64_t> centres) const;

 private:
  std::int64_t cells_;
  KernelSampler kernel_;
  Stream stream_;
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
