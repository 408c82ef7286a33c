// The SIMD targets that kernels are compiled for. Include it before any Highway header.
#pragma once

// Only Highway's headers are used, and simd_targets.cc defines the few functions that they call.
// They get a namespace of their own, since the host may link another version of Highway.
#define hwy colstash_hwy

// Each target compiles every kernel again, so x86 keeps AVX3, AVX2, SSE4 and the portable one.
// The kernels need vectors of a size known when compiling, which rules out SVE and RVV.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
