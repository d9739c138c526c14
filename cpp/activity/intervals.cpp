#include "activity/intervals.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace stdpnet {

IntervalTally::IntervalTally(std::size_t units, std::vector<double> stretch_starts, double width,
                             double lead, std::size_t bins)
    : sums_(units),
      stretch_starts_(std::move(stretch_starts)),
      width_(width),
      lead_(lead),
      histogram_(bins) {
  require(width > 0 && lead >= 0 && bins > 0, "the histogram needs bins");
}

void IntervalTally::add(std::span<const double> times, std::span<const Unit> units) {
  require(times.size() == units.size(), "every spike needs a time and a unit");
  require_known(units, sums_.size());
  for (auto first = times.begin(); first < times.end();) {
    const auto next = std::upper_bound(stretch_starts_.begin(), stretch_starts_.end(), *first);
    require(next != stretch_starts_.begin(), "every spike must lie in a stretch");
    const auto last = next == stretch_starts_.end()
                          ? times.end()
                          : std::lower_bound(first + 1, times.end(), *next);
    add_within_stretch({first, last}, &units[first - times.begin()], *(next - 1));
    first = last;
  }
}

void IntervalTally::add_within_stretch(std::span<const double> times, const Unit* units,
                                       double start) {
  constexpr std::size_t kAhead = 16;
  const double per_width = 1 / width_, lead = lead_;
  const double last_bin = static_cast<double>(histogram_.size() - 1);
  for (std::size_t spike = 0; spike < times.size(); ++spike) {
    const Sums& coming = sums_[units[std::min(spike + kAhead, times.size() - 1)]];
    __builtin_prefetch(&coming.spikes);
    __builtin_prefetch(&coming.latest_interval);
    Sums& own = sums_[units[spike]];
    own.spikes += 1;
    const double before = std::exchange(own.latest_spike, times[spike]);
    if (before < start) {
      own.latest_interval = kNone;
      continue;
    }
    const double interval = times[spike] - before;
    require(interval >= 0, "spikes must come in order of time");
    ++histogram_[static_cast<std::int64_t>(std::min(last_bin, interval * per_width + lead))];

    if (own.intervals == 0) own.first = interval;
    const double deviation = interval - own.first;
    own.intervals += 1;
    own.deviations += deviation;
    own.squared_deviations += deviation * deviation;

    const double earlier = std::exchange(own.latest_interval, interval);
    if (earlier + interval > 0) {  // Not so if there is none.
      const double contrast = std::abs(earlier - interval) / (earlier + interval);
      own.pairs += 1;
      own.contrasts += contrast;
      own.squared_contrasts += contrast * contrast;
    }
  }
}

}  // namespace stdpnet
