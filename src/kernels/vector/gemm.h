/* Matrix multiplication (GEMM): a register-tile microkernel and the blocking loops around it. */
#pragma once

#include "kernels/vector/simd.h"

enum {
    PANEL = TILE_VECTORS * LANES,
    /* A single row spans several panels, so that enough accumulators are independent. */
    WIDE_VECTORS = 4 * TILE_VECTORS,
    /* A block of a stays in the L2 cache, and a panel of b mostly in L1. */
    BLOCK_DEPTH = 128,
    BLOCK_ROWS = 32 * TILE_ROWS,
    MAX_NARROW_ACCUMULATORS = LANES == 8 ? 8 : 0,
    MAX_SMALL_B_SIZE = 10000, /* floats in b */
    CACHE_LINE_SIZE = 64
};

/* What a tile prefetches: from `address` on, `bytes_per_step` bytes per step of depth. */
typedef struct {
    uintptr_t address;
    size_t bytes_per_step;
    uintptr_t next_c; /* the next tile's output, and possibly its addend */
} prefetch_plan;

/* Accumulates one step of depth for `vector_count` vectors, starting at `first_vector`. */
INLINE void accumulate_products(const lw_gemm *gemm, const float *a, const float *b,
                                vec sums[][WIDE_VECTORS], const size_t row_count,
                                const size_t first_vector, const size_t vector_count,
                                const bool is_paired) {
    vec b_vectors[TILE_VECTORS];
    UNROLL
    for (size_t v = first_vector; v < first_vector + vector_count; v++) {
        vec value =
            load_vector(b + v / TILE_VECTORS * gemm->b_panel_stride + v % TILE_VECTORS * LANES);
        b_vectors[v - first_vector] = row_count > 1 || is_paired ? pin_to_register(value) : value;
    }
    UNROLL
    for (size_t r = 0; r < row_count; r++) {
        vec a_value = broadcast_scalar(a[r * gemm->a_row_stride]);
        UNROLL
        for (size_t v = 0; v < vector_count; v++) {
            sums[r][first_vector + v] += a_value * b_vectors[v];
            if (is_paired)
                sums[r][first_vector + v] +=
                    broadcast_scalar(a[r * gemm->a_row_stride + gemm->a_column_stride]) *
                    unpack_low_half(b_vectors[v]);
        }
    }
}

/* Computes all of `gemm`, which has `row_count` rows and `vector_count` vectors of columns. Both
 * must be compile-time constants, so that the loops unroll and the sums stay in registers. */
INLINE void multiply_tile(const lw_gemm *gemm, const prefetch_plan *prefetch,
                          const size_t row_count, const size_t vector_count, const bool is_paired) {
    const size_t last_lane_count = gemm->column_count - (vector_count - 1) * LANES;
    vec sums[2 * TILE_ROWS][WIDE_VECTORS];
    UNROLL
    for (size_t r = 0; r < row_count; r++) {
        UNROLL
        for (size_t v = 0; v < vector_count; v++) {
            size_t remaining = v + 1 < vector_count ? LANES : last_lane_count;
            sums[r][v] = gemm->addend.data
                             ? load_lanes(get_row(gemm->addend, r) + v * LANES, remaining)
                             : broadcast_scalar(0);
            if (prefetch)
                __builtin_prefetch((const float *)prefetch->next_c + r * gemm->c.stride + v * LANES,
                                   1, 2);
        }
    }
    uintptr_t prefetch_address = prefetch ? prefetch->address : 0;
    const float *a = gemm->a;
    const float *b = gemm->b;
    for (size_t k = gemm->depth; k; k--) {
        /* A single row loads one vector at a time: its sums may fill the registers. */
        const size_t group_size = row_count == 1 ? 1 : vector_count;
        UNROLL
        for (size_t v = 0; v < vector_count; v += group_size)
            accumulate_products(gemm, a, b, sums, row_count, v, group_size, is_paired);
        if (prefetch && vector_count == TILE_VECTORS) {
            __builtin_prefetch((const void *)prefetch_address, 0, 2);
            prefetch_address += prefetch->bytes_per_step;
        }
        a += (is_paired ? 2 : 1) * gemm->a_column_stride;
        b += gemm->b_row_stride;
    }
    const lw_rows c = gemm->c;
    UNROLL
    for (size_t r = 0; r < row_count; r++) {
        UNROLL
        for (size_t v = 0; v < vector_count; v++)
            store_lanes(get_row(c, r) + v * LANES, v + 1 < vector_count ? LANES : last_lane_count,
                        sums[r][v]);
    }
}

static __attribute__((noinline)) void dispatch_tile(const lw_gemm *gemm,
                                                    const prefetch_plan *prefetch) {
    const prefetch_plan local_prefetch = *prefetch;
    size_t vector_count = (gemm->column_count + LANES - 1) / LANES;
    UNROLL
    for (size_t r = TILE_ROWS; r > 1; r--) {
        UNROLL
        for (size_t v = TILE_VECTORS; v > 0; v--)
            if (gemm->row_count == r && vector_count == v)
                multiply_tile(gemm, &local_prefetch, r, v, false);
    }
}

static __attribute__((noinline)) void dispatch_row_tile(const lw_gemm *gemm) {
    size_t vector_count = (gemm->column_count + LANES - 1) / LANES;
    UNROLL
    for (size_t v = 1; v <= WIDE_VECTORS; v++) {
        if (vector_count == v && gemm->b_paired)
            multiply_tile(gemm, NULL, 1, v, true);
        else if (vector_count == v)
            multiply_tile(gemm, NULL, 1, v, false);
    }
}

/* Points `block` at the submatrix of `gemm` that starts at (`row`, `column`). The caller sets the
 * counts. */
INLINE void set_block_origin(lw_gemm *block, const lw_gemm *gemm, size_t row, size_t column) {
    block->a = gemm->a + row * gemm->a_row_stride;
    block->b = gemm->b + column / PANEL * gemm->b_panel_stride;
    block->addend.data = gemm->addend.data ? get_row(gemm->addend, row) + column : NULL;
    block->c.data = get_row(gemm->c, row) + column;
}

static void multiply_row(lw_gemm *gemm) {
    if (gemm->b_paired) {
        gemm->b = gemm->b_paired;
        gemm->b_panel_stride /= 2;
        gemm->depth /= 2;
    }
    /* Strips of three panels. The last strip has four if one panel would be left over. */
    const size_t strip_width = (size_t)WIDE_VECTORS * LANES - PANEL;
    size_t strip_count = gemm->column_count > PANEL
                             ? (gemm->column_count - PANEL + strip_width - 1) / strip_width
                             : 1;
    lw_gemm block = *gemm;
    for (size_t i = 0; i < strip_count; i++) {
        size_t strip = gemm->last_panel_first ? strip_count - 1 - i : i;
        size_t column = strip * strip_width;
        set_block_origin(&block, gemm, 0, column);
        block.column_count = strip + 1 == strip_count ? gemm->column_count - column : strip_width;
        dispatch_row_tile(&block);
    }
}

/* Consumes one row of the caller's prefetch regions or, if the rows are contiguous, as many as one
 * tile can prefetch. */
INLINE prefetch_plan plan_next_prefetch(lw_gemm *gemm) {
    for (; gemm->prefetch_region_count && !gemm->prefetch_regions->row_count;
         gemm->prefetch_region_count--)
        gemm->prefetch_regions++;
    if (!gemm->prefetch_region_count)
        return (prefetch_plan){.address = (uintptr_t)gemm->a, .bytes_per_step = 0};
    lw_prefetch_region *region = gemm->prefetch_regions;
    size_t group_size =
        region->rows.stride == region->column_count
            ? get_min_size(
                  region->row_count,
                  gemm->depth * CACHE_LINE_SIZE / 2 / (region->column_count * sizeof(float)) + 1)
            : 1;
    prefetch_plan prefetch = {
        .address = (uintptr_t)region->rows.data,
        .bytes_per_step =
            (group_size * region->column_count * sizeof(float) + gemm->depth - 1) / gemm->depth};
    region->row_count -= group_size;
    region->rows.data = get_row(region->rows, region->row_count ? group_size : 0);
    return prefetch;
}

static void multiply_block(lw_gemm *gemm) {
    size_t panel_count = (gemm->column_count + PANEL - 1) / PANEL;
    size_t tile_count = (gemm->row_count + TILE_ROWS - 1) / TILE_ROWS;
    lw_gemm block = *gemm;
    for (size_t panel = 0; panel < panel_count; panel++) {
        size_t column = (gemm->last_panel_first ? panel_count - 1 - panel : panel) * PANEL;
        size_t next_column = gemm->last_panel_first ? column - PANEL : column + PANEL;
        block.column_count = get_min_size(PANEL, gemm->column_count - column);
        for (size_t i = 0, row = 0; i < tile_count; i++, row += block.row_count) {
            size_t remaining = gemm->row_count - row;
            /* The last two tiles split their rows evenly, since a tile with few rows is slow. */
            block.row_count =
                i + 2 == tile_count ? (remaining + 1) / 2 : get_min_size(remaining, TILE_ROWS);
            set_block_origin(&block, gemm, row, column);
            size_t line_offset = (tile_count - 1 - i) * CACHE_LINE_SIZE;
            bool prefetches_next_panel =
                tile_count > 4 && line_offset < PANEL * sizeof(float) && panel + 1 < panel_count;
            prefetch_plan prefetch =
                prefetches_next_panel
                    ? (prefetch_plan){.address =
                                          (uintptr_t)(block.b + gemm->b_panel_stride) + line_offset,
                                      .bytes_per_step = gemm->b_row_stride * sizeof(float)}
                    : plan_next_prefetch(gemm);
            size_t next_c_offset = i + 1 < tile_count
                                       ? (row + block.row_count) * gemm->c.stride + column
                                       : next_column;
            prefetch.next_c = (uintptr_t)gemm->c.data + next_c_offset * sizeof(float);
            dispatch_tile(&block, &prefetch);
        }
    }
}

/* Computes as many of the `remaining` rows as fill whole groups of `tiles_per_group` standard
 * tiles. Returns the number of rows left over. */
INLINE size_t multiply_tile_column(lw_gemm *gemm, size_t remaining, const size_t tiles_per_group,
                                   const size_t row_count, const size_t vector_count) {
    size_t leftover = remaining % (tiles_per_group * TILE_ROWS);
    for (; remaining > leftover; remaining -= row_count) {
        multiply_tile(gemm, NULL, row_count, vector_count, false);
        gemm->a += row_count * gemm->a_row_stride;
        gemm->c.data = get_row(gemm->c, row_count);
        gemm->addend.data = gemm->addend.data ? get_row(gemm->addend, row_count) : NULL;
    }
    return leftover;
}

/* Computes the full tiles of one panel of a b that fits in the L1 cache. Such a tile takes no
 * longer than its dispatch and prefetching would, so both are omitted. */
INLINE void multiply_small_panel(const lw_gemm *gemm, size_t column, const size_t vector_count) {
    lw_gemm block = *gemm;
    set_block_origin(&block, gemm, 0, column);
    block.column_count = get_min_size(PANEL, gemm->column_count - column);
    size_t remaining = gemm->row_count / TILE_ROWS * TILE_ROWS;
    /* A narrow tile needs more rows, so that enough accumulators are independent. */
    if (TILE_ROWS * vector_count <= MAX_NARROW_ACCUMULATORS)
        remaining = multiply_tile_column(&block, remaining, vector_count == 1 ? 2 : 3,
                                         vector_count == 1 ? 2 * TILE_ROWS : 3 * TILE_ROWS / 2,
                                         vector_count);
    multiply_tile_column(&block, remaining, 1, TILE_ROWS, vector_count);
}

static __attribute__((noinline)) void multiply_small_matrix(const lw_gemm *gemm) {
    for (size_t column = 0; column < gemm->column_count; column += PANEL) {
        size_t vector_count =
            (get_min_size(PANEL, gemm->column_count - column) + LANES - 1) / LANES;
        UNROLL
        for (size_t v = TILE_VECTORS; v > 0; v--)
            if (vector_count == v)
                multiply_small_panel(gemm, column, v);
    }
}

static __attribute__((noinline)) void multiply_in_blocks(const lw_gemm *gemm) {
    size_t completed_rows = gemm->depth * gemm->column_count <= MAX_SMALL_B_SIZE
                                ? gemm->row_count / TILE_ROWS * TILE_ROWS
                                : 0;
    if (completed_rows)
        multiply_small_matrix(gemm);
    if (completed_rows == gemm->row_count)
        return;
    lw_gemm block = *gemm;
    if (gemm->row_count - completed_rows == 1) {
        set_block_origin(&block, gemm, completed_rows, 0);
        multiply_row(&block);
        return;
    }
    /* With few rows a panel of b is rarely reused, so it need not fit in the cache. */
    size_t max_depth = gemm->row_count > (size_t)4 * TILE_ROWS ? BLOCK_DEPTH : 2 * BLOCK_DEPTH;
    for (size_t row = completed_rows; row < gemm->row_count; row += block.row_count) {
        block.row_count =
            gemm->row_count - row < BLOCK_ROWS + TILE_ROWS ? gemm->row_count - row : BLOCK_ROWS;
        for (size_t k = 0; k < gemm->depth; k += block.depth) {
            set_block_origin(&block, gemm, row, 0);
            block.depth = get_min_size(max_depth, gemm->depth - k);
            block.a += k * gemm->a_column_stride;
            block.b += k * gemm->b_row_stride;
            block.addend.stride = gemm->addend.stride;
            block.addend = k ? block.c : block.addend;
            multiply_block(&block);
        }
    }
}

/* One prediction of a small network has thousands of single-row products, so they bypass blocking.
 */
static void multiply_matrices(const lw_gemm *gemm) {
    if (gemm->row_count == 1 && gemm->column_count <= (size_t)WIDE_VECTORS * LANES &&
        !gemm->b_paired)
        dispatch_row_tile(gemm);
    else
        multiply_in_blocks(gemm);
}
