#include "support/dispatch.hpp"

#include <algorithm>

#include "support/require.hpp"

namespace stdpnet {

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names{"baseline"};
#ifdef __x86_64__
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2")) return names;
  names.emplace_back("avx2");
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) {
    names.emplace_back("avx512");
  }
#endif
  return names;
}

int instruction_set_number(const std::string& name) {
  const auto names = instruction_sets();
  const auto found = std::find(names.begin(), names.end(), name);
  require(found != names.end(), "this processor cannot run that instruction set");
  return static_cast<int>(found - names.begin());
}

}  // namespace stdpnet
