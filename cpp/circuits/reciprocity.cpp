#include "circuits/reciprocity.hpp"

#include <bit>
#include <vector>

#include "support/buffer.hpp"

namespace stdpnet {
namespace {

// A Bloom filter of the edges, with a word for each source and each block of targets. The words
// of one block lie together, so questions about neighbouring targets stay within the cache.
class EdgeFilter {
 public:
  explicit EdgeFilter(const Graph& graph)
      : units_(graph.size()),
        block_bits_(std::bit_width(units_ / (graph.targets.size() / (kEdgesPerWord * units_) + 1))),
        words_(((units_ >> block_bits_) + 1) * units_) {
    for (Unit source = 0; source < units_; ++source) {
      for (const Unit target : graph[source]) words_[place(source, target)] |= mark(target);
    }
  }

  bool may_hold(Unit source, Unit target) const {
    return (words_[place(source, target)] & mark(target)) == mark(target);
  }

 private:
  static constexpr std::size_t kEdgesPerWord = 2;

  static std::uint64_t mark(Unit target) {
    const Unit scattered = target * 0x9E3779B9u;
    return 1ull << (scattered >> 26) | 1ull << (scattered >> 20 & 63) |
           1ull << (scattered >> 14 & 63);
  }

  std::size_t place(Unit source, std::size_t target) const {
    return (target >> block_bits_) * units_ + source;
  }

  const std::size_t units_;
  const int block_bits_;
  Buffer<std::uint64_t> words_;
};

}  // namespace

std::int64_t count_mutual_pairs(const Graph& graph) {
  if (graph.targets.empty()) return 0;
  const EdgeFilter filter(graph);
  std::int64_t pairs = 0;
  for (Unit source = 0; source < graph.size(); ++source) {
    for (const Unit target : graph[source]) {
      if (!filter.may_hold(target, source) || target <= source) continue;
      Unit reverse_edges = 0;
      for (const Unit further : graph[target]) reverse_edges += further == source;
      pairs += reverse_edges;
    }
  }
  return pairs;
}

}  // namespace stdpnet
