/* Conversion of weight matrices to the layouts that the GEMM kernel reads. */
#include "kernels/kernels.h"

#include <string.h>

size_t lw_get_packed_size(size_t panel_width, size_t depth, size_t column_count) {
    return (column_count + panel_width - 1) / panel_width * panel_width * depth;
}

void lw_pack_matrix(size_t panel_width, size_t depth, size_t column_count, const float *matrix,
                    size_t row_stride, size_t column_stride, float *packed) {
    enum { BLOCK_ROWS = 16 }; /* so that a transpose reads whole cache lines */
    for (size_t first_column = 0; first_column < column_count;
         first_column += panel_width, packed += depth * panel_width) {
        size_t width =
            column_count - first_column < panel_width ? column_count - first_column : panel_width;
        const float *panel_source = matrix + first_column * column_stride;
        if (width < panel_width)
            memset(packed, 0, depth * panel_width * sizeof *packed);
        for (size_t k = 0; column_stride == 1 && k < depth; k++)
            memcpy(packed + k * panel_width, panel_source + k * row_stride, width * sizeof *packed);
        for (size_t block_start = 0; column_stride != 1 && block_start < depth;
             block_start += BLOCK_ROWS) {
            size_t block_end = block_start + BLOCK_ROWS < depth ? block_start + BLOCK_ROWS : depth;
            for (size_t n = 0; n < width; n++)
                for (size_t k = block_start; k < block_end; k++)
                    packed[k * panel_width + n] = panel_source[k * row_stride + n * column_stride];
        }
    }
}

enum { HALF_BITS = 16, ROUNDING_OFFSET = 0x8000, LOW_HALF_MASK = 0xffff };

static uint32_t get_float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Returns the float nearest to `value` whose low 16 bits are `low_bits`. */
static float round_to_low_bits(float value, uint32_t low_bits) {
    uint32_t sign = get_float_bits(value) & 0x80000000U;
    uint32_t magnitude = (get_float_bits(value) ^ sign) + ROUNDING_OFFSET;
    uint32_t bits = sign |
                    ((magnitude > low_bits ? magnitude - low_bits : 0) & ~(uint32_t)LOW_HALF_MASK) |
                    low_bits;
    memcpy(&value, &bits, sizeof value);
    return value;
}

void lw_pair_rows(size_t depth, size_t column_count, float *matrix) {
    for (float *even_row = matrix; even_row < matrix + depth * column_count;
         even_row += 2 * column_count) {
        for (size_t n = 0; n < column_count; n++) {
            even_row[column_count + n] = round_to_low_bits(even_row[column_count + n], 0);
            even_row[n] = round_to_low_bits(
                even_row[n], get_float_bits(even_row[column_count + n]) >> HALF_BITS);
        }
    }
}

bool lw_rows_are_paired(size_t depth, size_t column_count, const float *matrix) {
    for (const float *even_row = matrix; even_row < matrix + depth * column_count;
         even_row += 2 * column_count)
        for (size_t n = 0; n < column_count; n++)
            if (get_float_bits(even_row[n]) << HALF_BITS !=
                get_float_bits(even_row[column_count + n]))
                return false;
    return true;
}
