// Finds the gradient magnitude of a grey picture.
// small: global=64,16 local=32,2 elements=1024 indices=256 w=60 h=15
// large: global=3072,2048 local=32,4 elements=6000000 indices=256 w=3000 h=2000
__constant int slope[3][3] = {{-1, 0, 1}, {-2, 0, 2}, {-1, 0, 1}};

__kernel void sobel(__global const uchar *grey, __global uchar *edges, int w, int h)
{
    int2 p = (int2)(get_global_id(0), get_global_id(1));
    if (p.x < 1 || p.y < 1 || p.x >= w - 1 || p.y >= h - 1)
        return;

    int gx = 0, gy = 0;
#pragma unroll
    for (int r = 0; r < 3; r++) {
#pragma unroll
        for (int c = 0; c < 3; c++) {
            int v = grey[(p.y + r - 1) * w + p.x + c - 1];
            gx += slope[r][c] * v;
            gy += slope[c][r] * v;
        }
    }
    edges[p.y * w + p.x] = convert_uchar_sat(sqrt((float)(gx * gx + gy * gy)));
}
