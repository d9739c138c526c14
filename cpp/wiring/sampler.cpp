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

std::vector<double> hazards_of(std::vector<double> probabilities) {
  for (double& p : probabilities) {
    require(p >= 0 && p <= 1, "probabilities must lie between 0 and 1");
    p = std::min(-std::log1p(-p), kCertain);
  }
  return probabilities;
}

}  // namespace

KernelSampler::KernelSampler(Unit side, const std::vector<double>& probability)
    : hazards_(side, hazards_of(probability)) {}

void KernelSampler::draw(Unit centre, bool reaches_centre, Stream stream,
                         std::vector<Unit>& targets) const {
  const std::size_t first = targets.size();
  std::size_t line_start = first;
  Unit line = 0;
  for (double hazard = stream.exponential(); hazard < hazards_.length();) {
    const Unit offset = hazards_.offset_at(hazard);
    if (const Unit down = offset / hazards_.side(); down != line) {
      unwrap(targets.begin() + line_start, targets.end());
      line_start = targets.size();
      line = down;
    }
    if (offset || reaches_centre) targets.push_back(hazards_.cell_at(centre, offset));
    hazard = hazards_.end_of(offset) + stream.exponential();
  }
  unwrap(targets.begin() + line_start, targets.end());
  unwrap(targets.begin() + first, targets.end());
}

Rows AreaWiring::draw(Unit first, std::span<const std::int64_t> centres) const {
  Rows rows;
  Unit source = first;
  for (const std::int64_t centre : centres) {
    require(centre < cells_, "no such cell");
    if (centre >= 0) kernel_.draw(centre, true, stream_.child(source), rows.targets);
    rows.end_row();
    ++source;
  }
  return rows;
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
      kernel.draw(source, false, stream_.child(source), rows.targets);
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
