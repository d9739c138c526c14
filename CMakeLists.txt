cmake_minimum_required(VERSION 3.20)
project(stdpnet LANGUAGES CXX)

option(STDPNET_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_package(Python 3.14 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(Threads REQUIRED)

# Fused multiply-adds would round differently from one instruction set to the next.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wshadow $<$<BOOL:${STDPNET_WERROR}>:-Werror>)
include_directories(cpp)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cpp/*.cpp)
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS cpp/*/kernels.cpp)
list(FILTER sources EXCLUDE REGEX "/kernels\\.cpp$")
pybind11_add_module(_core NO_EXTRAS ${sources})
target_link_libraries(_core PRIVATE Threads::Threads)

# Each kernel source is compiled once for each instruction set and chosen at run time.
function(add_kernels name)
  add_library(kernels_${name} OBJECT ${kernel_sources})
  target_compile_definitions(kernels_${name} PRIVATE STDPNET_ISA=${name})
  target_compile_options(kernels_${name} PRIVATE -fno-math-errno ${ARGN})
  target_link_libraries(_core PRIVATE kernels_${name})
endfunction()

add_kernels(baseline)
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" STDPNET_X86)
if(STDPNET_X86)
  add_kernels(avx2 -mavx2 -mbmi2 -mpopcnt)
  add_kernels(avx512 -mavx512f -mavx512dq -mavx512bw -mavx512vl -mbmi2 -mpopcnt)
endif()

install(TARGETS _core DESTINATION stdpnet)
