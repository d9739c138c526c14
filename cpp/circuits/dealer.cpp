#include "circuits/dealer.hpp"

#include <array>
#include <utility>

namespace stdpnet {
namespace {

// In a class that is not crowded, a deal joins no two units more often than once in this many
// times. Then nine in ten partners will do for mending an edge, so mending always ends.
constexpr std::size_t kDealsPerEdge = 20;

bool is_crowded(const Graph& graph) {
  std::vector<std::size_t> in_degrees(graph.size());
  for (const Unit target : graph.targets) ++in_degrees[target];
  std::size_t most_in = 0, most_out = 0;
  for (Unit unit = 0; unit < graph.size(); ++unit) {
    most_in = std::max(most_in, in_degrees[unit]);
    most_out = std::max(most_out, graph[unit].size());
  }
  return (most_in + 1) * (most_out + 1) > graph.targets.size() / kDealsPerEdge;
}

bool may_connect(const Graph& graph, Unit source, Unit target) {
  return source != target && std::ranges::count(graph[source], target) == 0;
}

}  // namespace

EdgeDealer::EdgeDealer(const Graph& graph, std::span<const std::uint8_t> classes,
                       std::uint64_t seed)
    : units_(graph.size()), targets_(graph.targets.size()), stream_(seed, Purpose::shuffles) {
  require(classes.size() == targets_.size(), "every edge needs a class");
  std::array<bool, 256> is_used{};
  for (const std::uint8_t kind : classes) is_used[kind] = true;
  for (std::size_t kind = 0; kind < is_used.size(); ++kind) {
    if (!is_used[kind]) continue;
    Deck& deck = decks_.emplace_back();
    const std::size_t size = std::ranges::count(classes, kind);
    deck.targets.resize(size + 1);
    deck.offsets.push_back(0);
    std::int64_t taken = 0;
    for (Unit source = 0; source < units_; ++source) {
      for (auto edge = graph.offsets[source], end = graph.offsets[source + 1]; edge < end; ++edge) {
        deck.targets[taken] = graph.targets[edge];
        taken += classes[edge] == kind;
      }
      deck.offsets.push_back(taken);
    }
    deck.targets.resize(size);
    if (const Graph own = deck.graph(); is_crowded(own)) {
      deck.swaps.emplace(Rows{deck.offsets, {own.targets.begin(), own.targets.end()}},
                         std::vector<std::uint8_t>(size), stream_.bits());
    }
  }
}

std::span<const Unit> EdgeDealer::shuffle(int rounds) {
  for (Deck& deck : decks_) {
    if (deck.swaps) {
      std::ranges::copy(deck.swaps->shuffle(rounds), deck.targets.data());
    } else {
      permute(deck);
      mend(deck);
    }
  }
  Unit* next = targets_.data();
  for (Unit source = 0; source < units_; ++source) {
    for (const Deck& deck : decks_) next = std::ranges::copy(deck.graph()[source], next).out;
  }
  return {targets_.data(), targets_.size()};
}

// Fisher and Yates. Each partner is drawn well before its turn, so that the cache misses overlap.
void EdgeDealer::permute(Deck& deck) {
  constexpr std::size_t kAhead = 64;
  Unit* const targets = deck.targets.data();
  const std::size_t size = deck.targets.size();
  Unit* partners[kAhead];
  for (std::size_t edge = 0; edge < size + kAhead; ++edge) {
    Unit*& partner = partners[edge % kAhead];
    if (edge >= kAhead) std::swap(targets[edge - kAhead], *partner);
    if (edge < size) __builtin_prefetch(partner = targets + below(edge + 1), 1);
  }
}

void EdgeDealer::mend(Deck& deck) {
  // Rows mark their targets with a byte, so that the marks fit the cache.
  constexpr Unit kMarks = 255;
  std::vector<std::uint8_t> marks(units_);
  std::vector<std::pair<Unit, Unit*>> faults;
  for (Unit source = 0; source < units_; ++source) {
    if (source % kMarks == 0) std::ranges::fill(marks, 0);
    const std::uint8_t own = source % kMarks + 1;
    std::uint8_t* const mark_of = marks.data();
    mark_of[source] = own;  // Makes a loop look like a double edge.
    Unit* const targets = deck.targets.data();
    for (Unit& target :
         std::span(targets + deck.offsets[source], targets + deck.offsets[source + 1])) {
      if (std::exchange(mark_of[target], own) == own) faults.emplace_back(source, &target);
    }
  }
  for (const auto& [source, target] : faults) swap_away(deck, source, *target);
}

void EdgeDealer::swap_away(Deck& deck, Unit source, Unit& target) {
  const Graph graph = deck.graph();
  while (true) {
    const std::int64_t other = below(graph.targets.size());
    const Unit other_source =
        std::ranges::upper_bound(graph.offsets, other) - graph.offsets.begin() - 1;
    Unit& other_target = deck.targets[other];
    if (may_connect(graph, source, other_target) && may_connect(graph, other_source, target)) {
      return std::swap(target, other_target);
    }
  }
}

std::size_t EdgeDealer::below(std::size_t limit) {
  return static_cast<unsigned __int128>(stream_.bits()) * limit >> 64;
}

}  // namespace stdpnet
