#include "engine/fixed.hpp"

#include "engine/kernels.hpp"

namespace stdpnet {

void FixedSynapses::add(const Rows& rows) {
  for (std::size_t source = 0; source < rows.size(); ++source) {
    std::size_t header = segments_.size();
    for (const Unit target : rows.within(source, first_, first_ + count_)) {
      const auto page = static_cast<std::uint16_t>((target - first_) / kPage);
      if (header == segments_.size() || segments_[header] != page) {
        header = segments_.size();
        segments_.push_back(page);
        segments_.push_back(0);
      }
      segments_.push_back((target - first_) % kPage);
      ++segments_[header + 1];
    }
    starts_.push_back(segments_.size());
  }
}

void FixedSynapses::transmit(std::span<const Unit> spikes, std::uint32_t* input) const {
  constexpr std::size_t kAhead = 6;
  const auto prefetch = [&](std::size_t spike) {
    if (spike >= spikes.size()) return;
    const std::uint16_t* row = &segments_[starts_[spikes[spike]]];
    __builtin_prefetch(row);
    __builtin_prefetch(row + 32);
  };
  for (std::size_t spike = 0; spike < kAhead; ++spike) prefetch(spike);

  for (std::size_t spike = 0; spike < spikes.size(); ++spike) {
    prefetch(spike + kAhead);
    const std::uint32_t amount = inhibitory_[spikes[spike]] ? kInhibitoryInput : 1;
    for_each_segment(spikes[spike], [=](Unit page, std::span<const std::uint16_t> targets) {
      std::uint32_t* const page_input = input + page;
#pragma GCC unroll 4
      for (std::size_t index = 0; index < targets.size(); ++index) {
        page_input[targets[index]] += amount;
      }
    });
  }
}

void FixedSynapses::read(Unit source, std::vector<Unit>& targets) const {
  for_each_segment(source, [&](Unit page, std::span<const std::uint16_t> within) {
    for (const std::uint16_t target : within) targets.push_back(first_ + page + target);
  });
}

}  // namespace stdpnet
