#include "engine/fixed.hpp"

#include "engine/kernels.hpp"

namespace stdpnet {

void FixedSynapses::add(const Rows& rows) {
  require(rows_.size() + rows.size() <= inhibitory_.size(), "more rows than units");
  for (std::size_t source = 0; source < rows.size(); ++source) {
    rows_.push_back(
        add_row(rows.within(source, first_, first_ + count_), inhibitory_[rows_.size()]));
  }
}

FixedSynapses::FixedRow FixedSynapses::add_row(std::span<const Unit> targets, bool inhibitory) {
  if (targets.empty()) return {kEmpty, 0};
  if (inhibitory && dense_.suits(targets.size())) return {kDense, dense_.add(targets, first_)};

  const std::size_t start = segments_.size();
  std::size_t header = start;
  for (const Unit target : targets) {
    const auto page = static_cast<std::uint16_t>((target - first_) / kPage);
    if (header == segments_.size() || segments_[header] != page) {
      header = segments_.size();
      segments_.push_back(page);
      segments_.push_back(0);
    }
    segments_.push_back((target - first_) % kPage);
    ++segments_[header + 1];
  }
  // Whole runs spare the loop a mispredicted tail, where the spare inputs are within reach.
  for (std::size_t spare = tiled(count_) - segments_[header] * kPage;
       segments_[header + 1] % kRun && spare < 2 * kPage - kRun; ++spare) {
    segments_.push_back(static_cast<std::uint16_t>(spare));
    ++segments_[header + 1];
  }
  segments_[header] += kLastSegment;
  return {inhibitory ? kInhibitory : kExcitatory, start};
}

void FixedSynapses::transmit(std::span<const Unit> spikes, std::uint32_t* input) {
  if (firing_.size() < 3 * spikes.size()) firing_.resize(3 * spikes.size());
  const auto list = [&](int number) { return firing_.data() + number * spikes.size(); };
  std::uint64_t *excitatory = list(0), *inhibitory = list(1), *dense = list(2);
  for (const Unit source : spikes) {
    // The kinds come in random order, so they are sorted out without a branch.
    const FixedRow row = rows_[source];
    __builtin_prefetch(&segments_[row.start]);
    __builtin_prefetch(&segments_[row.start] + 28);
    *excitatory = *inhibitory = *dense = row.start;
    excitatory += row.kind == kExcitatory;
    inhibitory += row.kind == kInhibitory;
    dense += row.kind == kDense;
  }
  for (const std::size_t row : std::span(list(2), dense)) dense_.prefetch(row);
  deliver({list(0), excitatory}, 1, input);
  deliver({list(1), inhibitory}, kInhibitoryInput, input);
  dense_.inhibit({list(2), dense}, input);
}

void FixedSynapses::deliver(std::span<const std::uint64_t> starts, std::uint32_t amount,
                            std::uint32_t* input) const {
  for (std::size_t index = 0; index < starts.size(); ++index) {
    const std::uint16_t* upcoming = &segments_[starts[std::min(index + 3, starts.size() - 1)]] + 32;
    for_each_segment(starts[index], [&](Unit page, std::span<const std::uint16_t> targets) {
      std::uint32_t* page_input = input + page;
      asm("" : "+r"(page_input));  // Stops the compiler from adding `page` to every target.
      const std::uint16_t *run = targets.data(), *const end = run + targets.size();
      for (std::size_t runs = targets.size() / kRun; runs; --runs, run += kRun) {
        __builtin_prefetch(upcoming += kRun);
        for (std::size_t lane = 0; lane < kRun; ++lane) page_input[run[lane]] += amount;
      }
      while (run < end) page_input[*run++] += amount;
    });
  }
}

void FixedSynapses::read(Unit source, std::vector<Unit>& targets) const {
  const FixedRow row = rows_[source];
  if (row.kind == kDense) dense_.read(row.start, first_, targets);
  if (row.kind == kDense || row.kind == kEmpty) return;
  for_each_segment(row.start, [&](Unit page, std::span<const std::uint16_t> within) {
    for (const std::uint16_t target : within) {
 if (page + target < count_) targets.push_back(first_ + page + target);
}
  });
}

}  // namespace stdpnet
