#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "patterns/significance.hpp"

namespace stdpnet {

constexpr int kMostSpikes = 5;

// Times are in steps.
struct MinerSettings {
  int window = 1;
  int jitter = 0;
  int min_spikes = 3;
  int max_spikes = 3;
  std::uint32_t min_repeats = 1;
  int episode_gap = 0;

  // Without the test, every pattern that repeats often enough is listed.
  bool test = false;
  std::array<double, kMostSpikes + 1> log_level{};  // By number of spikes: the ln p to reach.
  double log_gate = 0;  // A pattern is extended only if it reaches this ln p itself.
};

struct Found {
  int size;
  std::array<Item, kMostSpikes> spikes;  // The first has delay 0.
  std::uint32_t count;
  Significance::Verdict verdict;
};

struct Harvest {
  std::vector<Found> patterns;
  double work = 0;  // Roughly, processor cycles.
  bool complete = true;
};

// Roughly the processor cycles that correlating some onsets with one group of units takes.
double scan_work(double onsets, double delays);

// Finds patterns depth first. The occurrences of a pattern are correlated with every unit at once,
// and each peak in those correlograms is the pattern with one more spike.
class Miner {
 public:
  Miner(Rows spikes, std::uint32_t steps, const MinerSettings& settings, int threads,
        const std::string& instruction_set);
  ~Miner();

  // The patterns that begin with this unit and whose second spike follows by first ... last - 1
  // steps, in no fixed order. Gives up once it has too many of them or has done too much work.
  Harvest mine(Unit unit, int first, int last, std::size_t most_patterns, double most_work);

  // The steps at which a pattern begins.
  std::vector<std::uint32_t> onsets(Unit first, std::span<const Item> items) const;

 private:
  class Worker;

  MinerSettings settings_;
  const PatternKernels& kernels_;
  Raster raster_;
  Significance significance_;
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace stdpnet
