/* The vector type and the primitives that differ between instruction sets. With LW_SET_PLAIN a
 * vector is one float, and the kernels are scalar C. */
#pragma once

#include "kernels/kernels.h"

#include <math.h>
#include <string.h>

/* The GEMM register tile has TILE_ROWS x TILE_VECTORS accumulators. */
#if defined(LW_SET_PLAIN)
enum { LANES = 1, TILE_ROWS = 4, TILE_VECTORS = 2 };
#elif defined(LW_SET_AVX512)
#include <immintrin.h>
enum { LANES = 16, TILE_ROWS = 8, TILE_VECTORS = 3 };
#elif defined(LW_SET_AVX2)
#include <immintrin.h>
enum { LANES = 8, TILE_ROWS = 4, TILE_VECTORS = 3 };
#elif defined(LW_SET_NEON)
enum { LANES = 4, TILE_ROWS = 6, TILE_VECTORS = 3 };
#else
enum { LANES = 4, TILE_ROWS = 4, TILE_VECTORS = 2 };
#endif

#define INLINE static inline __attribute__((always_inline))
#ifdef __clang__
#define UNROLL _Pragma("unroll")
#else
#define UNROLL _Pragma("GCC unroll 16")
#endif

#ifdef LW_SET_PLAIN
typedef float vec;
typedef uint32_t vec_bits;
#else
typedef float vec __attribute__((vector_size(LANES * sizeof(float))));
typedef uint32_t vec_bits __attribute__((vector_size(LANES * sizeof(float))));
#endif

INLINE size_t get_min_size(size_t a, size_t b) {
    return a < b ? a : b;
}

INLINE float *get_row(lw_rows rows, size_t row) {
    return rows.data + row * rows.stride;
}

INLINE vec broadcast_scalar(float value) {
    return value - (vec){0};
}

INLINE vec load_vector(const float *source) {
    vec value;
    memcpy(&value, source, sizeof value);
    return value;
}

INLINE void store_vector(float *destination, vec value) {
    memcpy(destination, &value, sizeof value);
}

INLINE vec cast_from_bits(vec_bits pattern) {
    vec value;
    memcpy(&value, &pattern, sizeof value);
    return value;
}

/* Loads min(`remaining`, LANES) floats. The other lanes are 0. */
INLINE vec load_lanes(const float *source, size_t remaining) {
    if (__builtin_expect(remaining >= LANES, 1))
        return load_vector(source);
#if defined(LW_SET_AVX512)
    /* A masked load stalls nearby accesses, so half a vector has an unmasked path. */
    if (remaining == LANES / 2)
        return _mm512_zextps256_ps512(_mm256_loadu_ps(source));
    return _mm512_maskz_loadu_ps((__mmask16)((1U << remaining) - 1), source);
#elif defined(LW_SET_AVX2)
    return _mm256_maskload_ps(source,
                              (__m256i)((vec_bits){0, 1, 2, 3, 4, 5, 6, 7} < (uint32_t)remaining));
#else
    float lanes[LANES] = {0};
    for (size_t lane = 0; lane < remaining; lane++)
        lanes[lane] = source[lane];
    return load_vector(lanes);
#endif
}

/* Stores the first min(`remaining`, LANES) lanes. */
INLINE void store_lanes(float *destination, size_t remaining, vec value) {
    if (__builtin_expect(remaining >= LANES, 1)) {
        store_vector(destination, value);
        return;
    }
#if defined(LW_SET_AVX512)
    if (remaining == LANES / 2)
        _mm256_storeu_ps(destination, _mm512_castps512_ps256(value));
    else
        _mm512_mask_storeu_ps(destination, (__mmask16)((1U << remaining) - 1), value);
#else
    const float *lanes = (const float *)&value;
    UNROLL
    for (size_t size = LANES / 2; size; size /= 2) {
        if (remaining & size) {
            memcpy(destination, lanes, size * sizeof *destination);
            destination += size;
            lanes += size;
        }
    }
#endif
}

/* Prevents the compiler from reloading `value` at each use. */
INLINE vec pin_to_register(vec value) {
#if defined(LW_SET_AVX512) || defined(LW_SET_AVX2)
    __asm__("" : "+v"(value));
#endif
    return value;
}

/* Returns the float whose high 16 bits are the low 16 bits of `pair`. */
INLINE vec unpack_low_half(vec pair) {
    vec_bits pattern;
    memcpy(&pattern, &pair, sizeof pattern);
    return cast_from_bits(pattern << 16);
}

/* a > b ? if_true : if_false, per lane */
INLINE vec select_if_greater(vec a, vec b, vec if_true, vec if_false) {
#if defined(LW_SET_PLAIN)
    return a > b ? if_true : if_false;
#elif defined(LW_SET_AVX512)
    return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_GT_OQ), if_false, if_true);
#else
    vec_bits greater = (vec_bits)(a > b);
    return (vec)((greater & (vec_bits)if_true) | (~greater & (vec_bits)if_false));
#endif
}

INLINE vec select_max(vec a, vec b) {
#if defined(LW_SET_AVX512)
    return _mm512_max_ps(a, b);
#elif defined(LW_SET_AVX2)
    return _mm256_max_ps(a, b);
#else
    return select_if_greater(a, b, a, b);
#endif
}

INLINE vec select_min(vec a, vec b) {
#if defined(LW_SET_AVX512)
    return _mm512_min_ps(a, b);
#elif defined(LW_SET_AVX2)
    return _mm256_min_ps(a, b);
#else
    return select_if_greater(b, a, a, b);
#endif
}

INLINE vec compute_sqrt(vec value) {
    float lanes[LANES];
    store_vector(lanes, value);
    for (size_t lane = 0; lane < LANES; lane++)
        lanes[lane] = sqrtf(lanes[lane]);
    return load_vector(lanes);
}

INLINE vec compute_rsqrt(vec value) {
#if defined(LW_SET_AVX512)
    vec estimate = _mm512_rsqrt14_ps(value); /* refined by one Newton iteration */
    return estimate * (1.5F - 0.5F * value * estimate * estimate);
#else
    return 1.0F / compute_sqrt(value);
#endif
}

INLINE float sum_lanes(vec value) {
#if defined(LW_SET_AVX512)
    return _mm512_reduce_add_ps(value);
#elif defined(LW_SET_AVX2)
    __m128 half = _mm256_castps256_ps128(value) + _mm256_extractf128_ps(value, 1);
    half += _mm_movehl_ps(half, half);
    return half[0] + half[1];
#else
    float lanes[LANES];
    store_vector(lanes, value);
    float sum = 0;
    for (size_t lane = 0; lane < LANES; lane++)
        sum += lanes[lane];
    return sum;
#endif
}

INLINE float find_max_lane(vec value) {
#if defined(LW_SET_AVX512)
    return _mm512_reduce_max_ps(value);
#elif defined(LW_SET_AVX2)
    __m128 half = _mm_max_ps(_mm256_castps256_ps128(value), _mm256_extractf128_ps(value, 1));
    half = _mm_max_ps(half, _mm_movehl_ps(half, half));
    return half[1] > half[0] ? half[1] : half[0];
#else
    float lanes[LANES];
    store_vector(lanes, value);
    for (size_t lane = 1; lane < LANES; lane++)
        lanes[0] = lanes[lane] > lanes[0] ? lanes[lane] : lanes[0];
    return lanes[0];
#endif
}

/* 0, 1, 2, ... */
INLINE vec_bits get_lane_indices(void) {
    static const uint32_t indices[LW_MAX_LANES] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                   8, 9, 10, 11, 12, 13, 14, 15};
    vec_bits lanes;
    memcpy(&lanes, indices, sizeof lanes);
    return lanes;
}

/* Returns `value` in the first `remaining` lanes and `fill` in the others. */
INLINE vec select_first_lanes(size_t remaining, vec value, vec fill) {
    static const float indices[LW_MAX_LANES] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                8, 9, 10, 11, 12, 13, 14, 15};
    return remaining >= LANES ? value
                              : select_if_greater(broadcast_scalar((float)(int)remaining),
                                                  load_vector(indices), value, fill);
}
