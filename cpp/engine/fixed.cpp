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

void FixedSynapses::transmit(std::span<const Unit> spikes, std::uint32_t* input) {
  // Excitatory rows are listed from the front and inhibitory ones from the back, without a branch.
  if (firing_.size() <= spikes.size()) firing_.resize(2 * spikes.size() + 1);
  Segments *const first = firing_.data(), *const last = first + firing_.size();
  Segments *excitatory_end = first, *inhibitory_begin = last;
  for (const Unit source : spikes) {
    const Segments segments = row(source);
    __builtin_prefetch(segments.begin);
    __builtin_prefetch(segments.begin + kRun);
    *excitatory_end = inhibitory_begin[-1] = segments;
    const bool reaches = segments.begin != segments.end, inhibits = inhibitory_[source];
    excitatory_end += reaches & !inhibits;
    inhibitory_begin -= reaches & inhibits;
  }
  deliver({first, excitatory_end}, 1, input);
  deliver({inhibitory_begin, last}, kInhibitoryInput, input);
}

// Loops of unpredictable length cost more than the additions in them. So segments are taken in
// whole runs, and what is left over from each is gathered into one long list.
void FixedSynapses::deliver(std::span<const Segments> rows, std::uint32_t amount,
                            std::uint32_t* input) {
  constexpr std::size_t kGathered = 1024;
  Unit leftovers[kGathered + 2 * kRun];
  std::size_t gathered = 0;
  const auto add_leftovers = [&] {
#pragma GCC unroll 8
    for (std::size_t index = 0; index < gathered; ++index) input[leftovers[index]] += amount;
    gathered = 0;
  };

  for (std::size_t index = 0; index < rows.size(); ++index) {
    const std::uint16_t* ahead = rows[std::min(index + 2, rows.size() - 1)].begin + kRun;
    for_each_segment(rows[index], [&](Unit page, std::span<const std::uint16_t> targets) {
      const std::uint16_t* run = targets.data();
      std::uint32_t* page_input = input + page;
      asm("" : "+r"(page_input));  // Stops the compiler from adding `page` to every target.
      for (std::size_t runs = targets.size() / kRun; runs; --runs, run += kRun) {
        __builtin_prefetch(ahead += kRun);
#pragma GCC unroll 32
        for (std::size_t lane = 0; lane < kRun; ++lane) page_input[run[lane]] += amount;
      }
      for (std::size_t lane = 0; lane < kRun; ++lane) leftovers[gathered + lane] = page + run[lane];
      gathered += targets.size() % kRun;
      if (gathered >= kGathered) add_leftovers();
    });
  }
  add_leftovers();
}

void FixedSynapses::read(Unit source, std::vector<Unit>& targets) const {
  for_each_segment(row(source), [&](Unit page, std::span<const std::uint16_t> within) {
    for (const std::uint16_t target : within) targets.push_back(first_ + page + target);
  });
}

}  // namespace stdpnet
