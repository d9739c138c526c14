#pragma once

// Each kernels.cpp is compiled once for each instruction set, into a namespace of that name.

#include <string>
#include <vector>

namespace stdpnet {

// The instruction sets that this processor can run, slowest first.
std::vector<std::string> instruction_sets();

// 0 for baseline, 1 for avx2 and 2 for avx512. Throws unless the processor can run it.
int instruction_set_number(const std::string& name);

}  // namespace stdpnet

#ifdef __x86_64__
#define STDPNET_DISPATCH(symbol, name) \
  (*std::vector{&baseline::symbol, &avx2::symbol, &avx512::symbol}[instruction_set_number(name)])
#else
#define STDPNET_DISPATCH(symbol, name) \
  (*std::vector{&baseline::symbol}[instruction_set_number(name)])
#endif
