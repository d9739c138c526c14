#include "patterns/miner.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <unordered_map>

#include "support/dispatch.hpp"
#include "support/team.hpp"

namespace stdpnet {
namespace {

const MinerSettings& checked(const MinerSettings& settings, std::uint32_t steps) {
  require(settings.min_spikes >= 3 && settings.min_spikes <= settings.max_spikes &&
              settings.max_spikes <= kMostSpikes && settings.min_repeats > 0,
          "patterns have 3 to 5 spikes, and occur at least once");
  require(settings.window > 0 && settings.window < 1 << 20 && settings.jitter >= 0 &&
              settings.jitter <= 50 && steps > 0 && steps < 1u << 31,
          "the window, jitter or duration is out of range");
  return settings;
}

}  // namespace

class Miner::Worker {
 public:
  explicit Worker(const Miner& miner)
      : settings_(miner.settings_),
        raster_(miner.raster_),
        significance_(miner.significance_),
        kernels_(miner.kernels_),
        stride_((settings_.window + 2 * Raster::kMargin) / 32 * 32 + 16),
        counts_(kGroupUnits * stride_),
        followed_(raster_.units()) {
    for (int size = 3; size <= settings_.max_spikes; ++size) {
      Level& level = levels_[size];
      level.peaks.resize(kGroupUnits * settings_.window);
      level.log_p = size < settings_.min_spikes ? -INFINITY : settings_.log_level[size];
      if (size < settings_.max_spikes) level.log_p = std::max(level.log_p, settings_.log_gate);
      level.z = static_cast<float>(z_of(level.log_p));
    }
  }

  void begin(std::size_t most_patterns, double most_work) {
    harvest = {};
    most_patterns_ = most_patterns;
    most_work_ = most_work;
  }

  // Sorts the first unit's spikes by who is on at the delay, and grows each of those pairs.
  void mine(Unit first, int delay) {
    pattern_[0] = {0, first};
    for (auto& onsets : followed_) onsets.clear();
    for (std::size_t group = 0; group < raster_.groups(); ++group) {
      const std::uint32_t* const words = raster_.group(group) + delay;
      for (const std::uint32_t onset : raster_.spikes(first)) {
        for (std::uint32_t on = words[onset]; on; on &= on - 1) {
          followed_[group * kGroupUnits + __builtin_ctz(on)].push_back(onset);
        }
      }
    }
    for (Unit unit = 0; unit < raster_.units(); ++unit) {
      pattern_[1] = {delay, unit};
      if (followed_[unit].size() >= settings_.min_repeats && is_new(1)) extend(2, followed_[unit]);
    }
  }

  Harvest harvest;

 private:
  // What the search keeps for patterns of one size.
  struct Level {
    double log_p = 0;  // Weaker peaks are neither listed nor extended.
    float z = 0;
    std::unordered_map<std::size_t, std::vector<std::uint32_t>> least_by_trials;
    Buffer<Peak> peaks;
    std::vector<std::uint32_t> onsets;
  };

  // Whether a spike comes after the others, and cannot be one of them over again.
  bool is_new(int index) const {
    const Item spike = pattern_[index];
    for (int earlier = 0; earlier < index; ++earlier) {
      const int apart = earlier ? 2 * settings_.jitter : settings_.jitter;
      const Item other = pattern_[earlier];
      if (other.unit == spike.unit && spike.delay - other.delay <= apart) return false;
    }
    return spike > pattern_[index - 1];
  }

  // For each unit, the least count out of `trials` that its mean rate does not explain.
  const std::vector<std::uint32_t>& least_counts(Level& level, std::size_t trials) {
    if (level.least_by_trials.size() * raster_.units() > 1 << 22) level.least_by_trials.clear();
    std::vector<std::uint32_t>& least = level.least_by_trials[trials];
    if (!least.empty()) return least;
    least.assign(raster_.groups() * kGroupUnits, ~0u);
    for (Unit unit = 0; unit < raster_.units(); ++unit) {
      const double expected = static_cast<double>(trials) * raster_.on_share(unit);
      std::size_t low = settings_.min_repeats, high = settings_.test ? trials + 1 : low;
      while (low < high) {
        const std::size_t middle = (low + high) / 2;
        if (significance_.log_tail(middle, trials, expected) <= level.log_p) {
          high = middle;
        } else {
          low = middle + 1;
        }
      }
      least[unit] = static_cast<std::uint32_t>(low);
    }
    return least;
  }

  // Tries every next spike for the pattern of `size` spikes that occurs at `onsets`.
  void extend(int size, std::span<const std::uint32_t> onsets) {
    Level& level = levels_[size + 1];
    const std::vector<std::uint32_t>& least = least_counts(level, onsets.size());
    Scan scan{nullptr,
              onsets.data(),
              static_cast<std::uint32_t>(onsets.size()),
              pattern_[size - 1].delay,
              settings_.window - 1,
              nullptr,
              level.z,
              settings_.test ? significance_.hollow() : 0,
              settings_.test ? significance_.near() : 0,
              static_cast<float>(significance_.clump())};
    for (std::size_t group = 0; group < raster_.groups() && has_room(); ++group) {
      scan.raster = raster_.group(group);
      scan.least = &least[group * kGroupUnits];
      if (*std::min_element(scan.least, scan.least + kGroupUnits) > onsets.size()) continue;
      const std::size_t peaks =
          kernels_.find_peaks(scan, counts_.data(), stride_, level.peaks.data());
      harvest.work += scan_work(onsets.size(), settings_.window - scan.first_delay) + 200.0 * peaks;
      for (const Peak& peak : std::span(level.peaks.data(), peaks)) {
        pattern_[size] = {peak.delay, static_cast<Unit>(group * kGroupUnits + peak.unit)};
        if (is_new(size)) consider(size + 1, peak, onsets);
      }
    }
  }

  void consider(int size, const Peak& peak, std::span<const std::uint32_t> before) {
    Level& level = levels_[size];
    const Unit first = pattern_[0].unit;
    const std::span items(pattern_.begin() + 1, size - 1);
    if (settings_.test && !last_spike_stands_out(level, peak, items.back(), before.size())) return;
    raster_.filter(before, items.back(), level.onsets);

    Found found{size, pattern_, peak.count, {-INFINITY, 0}};
    if (settings_.test) {
      found.verdict = significance_.assess(first, items, level.onsets, level.log_p, scratch_);
      harvest.work += 10.0 * raster_.spikes(first).size();
    }
    // A unit's own bursts and rhythms repeat without being a pattern.
    const bool solitary =
        settings_.test && std::ranges::all_of(items, [=](Item item) { return item.unit == first; });
    if (size >= settings_.min_spikes && found.verdict.log_p <= settings_.log_level[size] &&
        !solitary) {
      harvest.patterns.push_back(found);
    }
    if (size < settings_.max_spikes && found.verdict.log_p <= settings_.log_gate)
      extend(size, level.onsets);
  }

  // A cheap bound on one of the splits, from what the correlogram already holds.
  bool last_spike_stands_out(const Level& level, const Peak& peak, Item last,
                             std::size_t trials) const {
    const double expected =
        std::max(static_cast<double>(trials) * raster_.on_share(last.unit),
                 significance_.expected_from(peak.near_sum, 2 * significance_.near()));
    return significance_.log_tail(peak.count, trials, expected) <= level.log_p;
  }

  bool has_room() {
    return harvest.complete &=
           harvest.patterns.size() <= most_patterns_ && harvest.work <= most_work_;
  }

  const MinerSettings& settings_;
  const Raster& raster_;
  const Significance& significance_;
  const PatternKernels& kernels_;
  std::size_t stride_;
  Buffer<std::uint32_t> counts_;
  std::vector<std::vector<std::uint32_t>> followed_;
  std::array<Level, kMostSpikes + 1> levels_;
  std::array<Item, kMostSpikes> pattern_{};
  std::vector<std::uint32_t> scratch_;
  std::size_t most_patterns_ = 0;
  double most_work_ = 0;
};

double scan_work(double onsets, double delays) { return (delays + 32) * (0.22 * onsets + 7); }

Miner::Miner(Rows spikes, std::uint32_t steps, const MinerSettings& settings, int threads,
             const std::string& instruction_set)
    : settings_(checked(settings, steps)),
      kernels_(STDPNET_DISPATCH(pattern_kernels, instruction_set)),
      raster_(std::move(spikes), steps, settings.window, settings.jitter),
      significance_(kernels_, raster_, settings.jitter, settings.episode_gap) {
  require(threads > 0, "a search needs at least one thread");
  for (int thread = 0; thread < threads; ++thread)
    workers_.push_back(std::make_unique<Worker>(*this));
}

Miner::~Miner() = default;

Harvest Miner::mine(Unit unit, int first, int last, std::size_t most_patterns, double most_work) {
  require(unit < raster_.units() && first >= 0 && last <= settings_.window, "no such part");
  std::atomic<int> next{first};
  Team(static_cast<int>(workers_.size())).run([&](int member) {
    Worker& worker = *workers_[member];
    worker.begin(most_patterns, most_work);
    for (int delay; worker.harvest.complete && (delay = next++) < last;) worker.mine(unit, delay);
  });

  Harvest all;
  for (const auto& worker : workers_) {
    const Harvest part = std::move(worker->harvest);
    all.patterns.insert(all.patterns.end(), part.patterns.begin(), part.patterns.end());
    all.work += part.work;
    all.complete &= part.complete;
  }
  return all;
}

std::vector<std::uint32_t> Miner::onsets(Unit first, std::span<const Item> items) const {
  require(first < raster_.units(), "no such unit");
  const auto spikes = raster_.spikes(first);
  std::vector<std::uint32_t> found(spikes.begin(), spikes.end());
  for (const Item item : items) {
    require(item.unit < raster_.units() && item.delay >= 0 && item.delay < settings_.window,
            "no such pattern");
    raster_.filter(found, item, found);
  }
  for (std::uint32_t& step : found) step -= Raster::kMargin;
  return found;
}

}  // namespace stdpnet
