#pragma once

// A saved state holds any rule's traces as floats, one after another.

#include <algorithm>
#include <cstring>
#include <type_traits>
#include <vector>

#include "support/require.hpp"

namespace stdpnet {

template <class Value>
constexpr std::size_t floats_in() {
  static_assert(std::is_trivial_v<Value> && sizeof(Value) % sizeof(float) == 0,
                "a trace must be a float, or a plain struct of floats");
  return sizeof(Value) / sizeof(float);
}

template <class Value>
void put_trace(std::vector<float>& saved, std::size_t index, const Value& trace) {
  saved.resize(std::max(saved.size(), (index + 1) * floats_in<Value>()));
  std::memcpy(&saved[index * floats_in<Value>()], &trace, sizeof trace);
}

template <class Value>
void get_trace(const std::vector<float>& saved, std::size_t index, Value& trace) {
  require((index + 1) * floats_in<Value>() <= saved.size(), "the traces are another rule's");
  std::memcpy(&trace, &saved[index * floats_in<Value>()], sizeof trace);
}

}  // namespace stdpnet
