#include "engine/dispatch.hpp"

#include <stdexcept>
#include <utility>

namespace stdpnet {
namespace {

std::vector<std::pair<std::string, const Kernels*>> runnable() {
  std::vector<std::pair<std::string, const Kernels*>> found{{"baseline", &baseline_kernels}};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) found.emplace_back("avx2", &avx2_kernels);
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) {
    found.emplace_back("avx512", &avx512_kernels);
  }
#endif
  return found;
}

}  // namespace

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  for (const auto& entry : runnable()) names.push_back(entry.first);
  return names;
}

const Kernels& kernels_for(const std::string& instruction_set) {
  for (const auto& [name, kernels] : runnable()) {
    if (name == instruction_set) return *kernels;
  }
  throw std::invalid_argument("this processor cannot run " + instruction_set);
}

}  // namespace stdpnet
