/* The register tiles of the matrix products, for operands that lie in place: nothing is packed,
 * because these products are too small to repay it.
 *
 * The including file defines accumulate(a, b, sum) first. For fp32 an operand's word is a float;
 * for bf16 it is two neighbours along the depth. The loops are the same. */
#ifndef PACE_OPS_KERNELS_TILES_H
#define PACE_OPS_KERNELS_TILES_H

#include "base/memory.h"
#include "ops/kernels/vector.h"

/* As large as fits the registers: 32 with AVX-512, else 16. */
enum {
    TILE_ROWS = 6,
    TILE_VECTORS = LANES == 16 ? 4 : 2,
    DOT_ROWS = LANES == 16 ? 6 : 2,
    DOT_COLUMNS = 4,
};

typedef struct product_block {
    float *c;
    const float *a, *b;
    int64_t c_stride, b_stride;
    int64_t a_stride, a_step; /* from row to row of C, and along the depth */
    int64_t rows, columns, depth;
    bool add;
} product_block;

/* C[rows][vectors] = Σ A[row][k] × B[k][vectors]. The tile's size is constant at every call. */
INLINE void outer_tile(const product_block *block, int64_t row, int64_t column, int rows,
                       int vectors) {
    const int64_t a_stride = block->a_stride, a_step = block->a_step;
    const int64_t b_stride = block->b_stride, c_stride = block->c_stride;
    const float *a = block->a + row * a_stride;
    const float *b = block->b + column;
    float *c = block->c + row * c_stride + column;
    const bool add = block->add;

    vector sums[TILE_ROWS][TILE_VECTORS];
    UNROLL for (int i = 0; i < rows; i++) {
        UNROLL for (int j = 0; j < vectors; j++) {
            sums[i][j] = add ? load(c + i * c_stride + j * LANES) : splat(0);
        }
    }
    for (int64_t k = block->depth; k > 0; k--, a += a_step, b += b_stride) {
        vector across[TILE_VECTORS];
        UNROLL for (int j = 0; j < vectors; j++) {
            across[j] = load(b + j * LANES);
        }
        UNROLL for (int i = 0; i < rows; i++) {
            const vector down = splat(a[i * a_stride]);
            UNROLL for (int j = 0; j < vectors; j++) {
                sums[i][j] = accumulate(down, across[j], sums[i][j]);
            }
        }
    }
    UNROLL for (int i = 0; i < rows; i++) {
        UNROLL for (int j = 0; j < vectors; j++) {
            store(c + i * c_stride + j * LANES, sums[i][j]);
        }
    }
}

INLINE void outer_panel(const product_block *block, int64_t column, int vectors) {
    int64_t row = 0;
    for (; row + TILE_ROWS <= block->rows; row += TILE_ROWS)
        outer_tile(block, row, column, TILE_ROWS, vectors);
    UNROLL for (int rows = 1; rows < TILE_ROWS; rows++) {
        if (rows == block->rows - row)
            outer_tile(block, row, column, rows, vectors);
    }
}

/* `columns` is a whole number of vectors. Seven vectors go as four and three, five as three and
 * two: a panel of one would wait on its own sums. */
static void outer_block(const product_block *block) {
    int64_t left = block->columns / LANES;
    for (int64_t panels = pace_pieces(left, TILE_VECTORS); panels > 0; panels--) {
        const int64_t width = pace_pieces(left, panels);
        UNROLL for (int vectors = 1; vectors <= TILE_VECTORS; vectors++) {
            if (vectors == width)
                outer_panel(block, block->columns - left * LANES, vectors);
        }
        left -= width;
    }
}

/* C[rows][4] = A[row] · B[column]. Columns past the last repeat it, and are not stored. */
INLINE void dot_tile(const product_block *block, int64_t row, int64_t column, int rows) {
    const int64_t columns = pace_min(DOT_COLUMNS, block->columns - column);
    const int64_t a_stride = block->a_stride, depth = block->depth;
    const float *a = block->a + row * a_stride;
    const float *b[DOT_COLUMNS];
    UNROLL for (int j = 0; j < DOT_COLUMNS; j++) {
        b[j] = block->b + (column + pace_min(j, columns - 1)) * block->b_stride;
    }

    vector sums[DOT_ROWS][DOT_COLUMNS] = {{{0}}};
    for (int64_t k = 0; k < depth; k += LANES) {
        vector across[DOT_COLUMNS];
        UNROLL for (int j = 0; j < DOT_COLUMNS; j++) {
            across[j] = load(b[j] + k);
        }
        UNROLL for (int i = 0; i < rows; i++) {
            const vector down = load(a + i * a_stride + k);
            UNROLL for (int j = 0; j < DOT_COLUMNS; j++) {
                sums[i][j] = accumulate(down, across[j], sums[i][j]);
            }
        }
    }
    UNROLL for (int i = 0; i < rows; i++) {
        float *c = block->c + (row + i) * block->c_stride + column;
        quartet dots = sum_each(sums[i][0], sums[i][1], sums[i][2], sums[i][3]);
        if (columns == DOT_COLUMNS) {
            quartet before = {0};
            if (block->add)
                memcpy(&before, c, sizeof before);
            dots += before;
            memcpy(c, &dots, sizeof dots);
        } else {
            UNROLL for (int j = 0; j < DOT_COLUMNS - 1; j++) {
                if (j < columns)
                    c[j] = dots[j] + (block->add ? c[j] : 0);
            }
        }
    }
}

/* `depth` is a whole number of vectors. */
static void dot_block(const product_block *block) {
    for (int64_t row = 0; row < block->rows; row += DOT_ROWS) {
        const int64_t height = pace_min(DOT_ROWS, block->rows - row);
        UNROLL for (int rows = 1; rows <= DOT_ROWS; rows++) {
            if (rows == height)
                for (int64_t column = 0; column < block->columns; column += DOT_COLUMNS)
                    dot_tile(block, row, column, rows);
        }
    }
}

#endif
