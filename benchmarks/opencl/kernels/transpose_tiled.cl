// Transposes a matrix through a padded tile, four rows for each work-item.
// small: global=64,16 local=32,8 elements=4096 width=60 height=50
// large: global=1536,256 local=32,8 elements=1500000 width=1500 height=1000
#define TILE 32
#define ROWS 8

__kernel void transpose_tiled(__global float *dst, __global const float *src, int width, int height)
{
    __local float tile[TILE][TILE + 1];
    const int lx = get_local_id(0), ly = get_local_id(1);
    const int x0 = get_group_id(0) * TILE, y0 = get_group_id(1) * TILE;

    for (int r = ly; r < TILE; r += ROWS)
        if (x0 + lx < width && y0 + r < height)
            tile[r][lx] = src[(y0 + r) * width + x0 + lx];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int r = ly; r < TILE; r += ROWS)
        if (y0 + lx < height && x0 + r < width)
            dst[(x0 + r) * height + y0 + lx] = tile[lx][r];
}
