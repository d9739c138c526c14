#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "patterns/kernels.hpp"
#include "support/buffer.hpp"
#include "support/rows.hpp"

namespace stdpnet {

// A later spike of a pattern.
struct Item {
  int delay;
  Unit unit;

  auto operator<=>(const Item&) const = default;
};

// Binned spike trains. A unit is "on" at the steps within the jitter of one of its spikes, and that
// is stored twice: with units side by side for the search, and with steps side by side for tests.
class Raster {
 public:
  // Steps are counted from this far before the first, so that no read runs off an end.
  static constexpr std::uint32_t kMargin = 256;

  // Each row of `spikes` holds one unit's steps.
  Raster(Rows spikes, std::uint32_t steps, int window, int jitter)
      : spikes_(std::move(spikes)),
        steps_(steps),
        stride_((std::size_t{steps} + window + 2 * kMargin) / 64 * 64),
        by_step_(groups() * stride_),
        by_unit_(units() * stride_ / 8),
        on_share_(units()) {
    spikes_.check(steps);
    for (std::uint32_t& step : spikes_.targets) step += kMargin;
    for (Unit unit = 0; unit < units(); ++unit) {
      std::size_t on_steps = 0;
      for (const std::uint32_t spike : spikes_[unit]) {
        for (std::uint32_t step = spike - jitter; step <= spike + jitter; ++step) {
          std::uint8_t& byte = by_unit_[(first_bit(unit) + step) / 8];
          on_steps += !(byte >> step % 8 & 1);
          byte |= 1 << step % 8;
          by_step_[unit / kGroupUnits * stride_ + step] |= 1u << unit % kGroupUnits;
        }
      }
      on_share_[unit] = std::min(1.0, static_cast<double>(on_steps) / steps);
    }
  }

  Unit units() const { return static_cast<Unit>(spikes_.size()); }
  std::size_t groups() const { return (units() + kGroupUnits - 1) / kGroupUnits; }
  std::uint32_t steps() const { return steps_; }

  std::span<const std::uint32_t> spikes(Unit unit) const { return spikes_[unit]; }
  const std::uint32_t* group(std::size_t number) const { return &by_step_[number * stride_]; }
  double on_share(Unit unit) const { return on_share_[unit]; }

  const std::uint8_t* bits() const { return by_unit_.data(); }
  std::size_t first_bit(Unit unit) const { return unit * stride_; }

  // The onsets that the item follows. They may be filtered in place.
  void filter(std::span<const std::uint32_t> onsets, Item item,
              std::vector<std::uint32_t>& kept) const {
    kept.resize(onsets.size());
    std::size_t count = 0;
    const std::uint8_t* const on = bits() + first_bit(item.unit) / 8;
    for (const std::uint32_t onset : onsets) {
      const std::uint32_t step = onset + item.delay;
      kept[count] = onset;
      count += on[step / 8] >> step % 8 & 1;
    }
    kept.resize(count);
  }

 private:
  Rows spikes_;
  std::uint32_t steps_;
  std::size_t stride_;
  Buffer<std::uint32_t> by_step_;
  Buffer<std::uint8_t> by_unit_;
  std::vector<double> on_share_;
};

}  // namespace stdpnet
