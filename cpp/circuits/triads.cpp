#include "circuits/triads.hpp"

#include <numeric>
#include <vector>

namespace stdpnet {
namespace {

// Each tie is kept only by the end that has fewer edges. So a triangle is found once, from its
// least connected corner, and no unit keeps more than about √(2 · edges) ties.
class UpwardTies {
 public:
  explicit UpwardTies(const Graph& graph) {
    gather(graph);
    group_by_kind(graph.size());
  }

  std::span<const Unit> of(Unit unit, int kind) const {
    const std::size_t* const bounds = &bounds_[std::size_t{unit} * kTieKinds + kind];
    return {partners_.data() + bounds[0], partners_.data() + bounds[1]};
  }

  std::span<const Unit> of(Unit unit) const {
    return {of(unit, kTo).data(), of(unit, kMutual).data() + of(unit, kMutual).size()};
  }

 private:
  // Lists each edge under its lower end, as twice the other end, plus 1 if it comes from there.
  void gather(const Graph& graph) {
    std::vector<std::uint64_t> rank(graph.size());
    for (Unit unit = 0; unit < graph.size(); ++unit) rank[unit] = graph[unit].size() << 32 | unit;
    for (const Unit target : graph.targets) rank[target] += 1ull << 32;
    const auto each_edge = [&](auto visit) {
      for (Unit source = 0; source < graph.size(); ++source) {
        for (const Unit target : graph[source]) {
          if (source == target) continue;
          const bool is_down = rank[target] < rank[source];
          const Unit lower = source ^ ((source ^ target) * is_down);
          visit(lower, 2 * (source ^ target ^ lower) + is_down);
        }
      }
    };
    ends_.resize(graph.size());
    each_edge([&](Unit lower, Unit) { ++ends_[lower]; });
    std::exclusive_scan(ends_.begin(), ends_.end(), ends_.begin(), std::size_t{0});
    partners_.resize(graph.targets.size());
    each_edge([&](Unit lower, Unit entry) { partners_[ends_[lower]++] = entry; });
  }

  // In place, as joining the two edges of a mutual tie only shortens a row.
  void group_by_kind(Unit units) {
    std::vector<std::uint8_t> directions(units);
    std::vector<Unit> by_kind[kTieKinds];
    std::size_t begin = 0, written = 0;
    bounds_.push_back(0);
    for (const std::size_t end : ends_) {
      const auto row = std::span(partners_).subspan(begin, end - begin);
      for (const Unit entry : row) directions[entry / 2] |= 1 << entry % 2;
      for (const Unit entry : row) {
        if (directions[entry / 2]) by_kind[directions[entry / 2] - 1].push_back(entry / 2);
        directions[entry / 2] = 0;
      }
      for (std::vector<Unit>& partners : by_kind) {
        std::copy(partners.begin(), partners.end(), partners_.begin() + written);
        bounds_.push_back(written += partners.size());
        partners.clear();
      }
      begin = end;
    }
  }

  std::vector<std::size_t> ends_;
  std::vector<std::size_t> bounds_;
  std::vector<Unit> partners_;
};

void count_wedges(const UpwardTies& upward, Unit units, TieCounts& counts) {
  constexpr Tie kSeenFromAbove[] = {kFrom, kTo, kMutual};
  std::vector<std::array<std::uint32_t, kTieKinds>> degrees(units);
  for (Unit unit = 0; unit < units; ++unit) {
    for (int kind = 0; kind < kTieKinds; ++kind) {
      degrees[unit][kind] += upward.of(unit, kind).size();
      for (const Unit partner : upward.of(unit, kind)) ++degrees[partner][kSeenFromAbove[kind]];
    }
  }
  for (const auto& degree : degrees) {
    for (int a = 0; a < kTieKinds; ++a) {
      counts.ties[a] += degree[a];
      for (int b = 0; b < kTieKinds; ++b) {
        counts.wedges[a * kTieKinds + b] += degree[a] * (std::int64_t{degree[b]} - (a == b));
      }
    }
  }
}

// The partners of u are marked with a 1 in the field of their kind of tie. Adding up the marks of
// v's partners then counts the triangles of all three kinds at once, without a branch.
void count_triangles(const UpwardTies& upward, Unit units, TieCounts& counts) {
  constexpr int kFieldBits = 21;
  std::vector<std::uint64_t> marks(units);
  for (Unit u = 0; u < units; ++u) {
    for (const Unit v : upward.of(u)) prefetch_row(upward.of(v));
    for (int uw = 0; uw < kTieKinds; ++uw) {
      for (const Unit w : upward.of(u, uw)) marks[w] = 1ull << kFieldBits * uw;
    }
    for (int uv = 0; uv < kTieKinds; ++uv) {
      for (const Unit v : upward.of(u, uv)) {
        for (int vw = 0; vw < kTieKinds; ++vw) {
          std::uint64_t fields = 0;
#pragma GCC unroll 4
          for (const Unit w : upward.of(v, vw)) fields += marks[w];
          for (int uw = 0; uw < kTieKinds; ++uw, fields >>= kFieldBits) {
            counts.triangles[(uv * kTieKinds + vw) * kTieKinds + uw] += fields % (1 << kFieldBits);
          }
        }
      }
    }
    for (const Unit w : upward.of(u)) marks[w] = 0;
  }
}

}  // namespace

TieCounts count_ties(const Graph& graph) {
  const UpwardTies upward(graph);
  TieCounts counts;
  count_wedges(upward, graph.size(), counts);
  count_triangles(upward, graph.size(), counts);
  return counts;
}

}  // namespace stdpnet
