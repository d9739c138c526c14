#include "wiring/sampler.hpp"

#include <algorithm>
#include <cmath>

#include "support/team.hpp"

namespace stdpnet {
namespace {

// Beyond the largest exponential draw, so that p = 1 always connects.
constexpr double kCertain = 40;

// Sorts ids that rise except for one wrap around the torus.
template <class Iterator>
void unwrap(Iterator begin, Iterator end) {
  std::rotate(begin, std::is_sorted_until(begin, end), end);
}

}  // namespace

KernelSampler::KernelSampler(Unit side, const std::vector<double>& probability) : side_(side) {
  require(side > 0 && probability.size() == std::size_t{side} * side,
          "a kernel needs one probability for each cell");
  double total = 0;
  for (const double p : probability) {
    require(p >= 0 && p <= 1, "probabilities must lie between 0 and 1");
    total += std::min(-std::log1p(-p), kCertain);
    cumulative_.push_back(total);
  }
  shares_per_hazard_ = static_cast<double>(cumulative_.size()) / std::max(total, 1e-200);
  for (Unit offset = 0; offset < cumulative_.size(); ++offset) {
    guide_.resize(static_cast<std::size_t>(cumulative_[offset] * shares_per_hazard_) + 1, offset);
  }
  guide_.push_back(static_cast<Unit>(cumulative_.size() - 1));
}

Unit KernelSampler::offset_at(double hazard) const {
  const auto share = static_cast<std::size_t>(hazard * shares_per_hazard_);
  const auto begin = cumulative_.begin();
  return static_cast<Unit>(
      std::upper_bound(begin + guide_[share], begin + guide_[share + 1], hazard) - begin);
}

void KernelSampler::draw(Unit source, Stream stream, std::vector<Unit>& targets) const {
  const auto wrap = [this](Unit position) {
    return position < side_ ? position : position - side_;
  };
  const Unit source_row = source / side_, source_column = source % side_;
  const std::size_t first = targets.size();
  std::size_t line_start = first;
  Unit line = 0;
  for (double hazard = stream.exponential(); hazard < cumulative_.back();) {
    const Unit offset = offset_at(hazard);
    const Unit down = offset / side_, right = offset % side_;
    if (down != line) {
      unwrap(targets.begin() + line_start, targets.end());
      line_start = targets.size();
      line = down;
    }
    if (offset) targets.push_back(wrap(source_row + down) * side_ + wrap(source_column + right));
    hazard = cumulative_[offset] + stream.exponential();
  }
  unwrap(targets.begin() + line_start, targets.end());
  unwrap(targets.begin() + first, targets.end());
}

Wiring::Wiring(Unit side, std::vector<std::uint8_t> inhibitory,
               const std::vector<double>& excitatory_kernel,
               const std::vector<double>& inhibitory_kernel, std::uint64_t seed)
    : inhibitory_(std::move(inhibitory)),
      from_excitatory_(side, excitatory_kernel),
      from_inhibitory_(side, inhibitory_kernel),
      stream_(seed, Purpose::wiring) {
  require(inhibitory_.size() == excitatory_kernel.size(), "every cell needs a unit type");
}

Rows Wiring::draw(Unit first, Unit last, int threads) const {
  require(first <= last && last <= inhibitory_.size() && threads > 0, "no such sources");
  std::vector<Rows> shares(threads);
  Team(threads).run([&](int member) {
    const auto bound = [&](std::uint64_t share) {
      return first + static_cast<Unit>((last - first) * share / threads);
    };
    Rows rows;
    for (Unit source = bound(member); source < bound(member + 1); ++source) {
      const KernelSampler& kernel = inhibitory_[source] ? from_inhibitory_ : from_excitatory_;
      kernel.draw(source, stream_.child(source), rows.targets);
      rows.end_row();
    }
    shares[member] = std::move(rows);
  });

  Rows all;
  for (const Rows& rows : shares) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      all.targets.insert(all.targets.end(), rows[row].begin(), rows[row].end());
      all.end_row();
    }
  }
  return all;
}

}  // namespace stdpnet
