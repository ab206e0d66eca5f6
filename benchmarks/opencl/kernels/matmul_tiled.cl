// Multiplies matrices through tiles in local memory; k is a multiple of the tile's height.
// small: global=64,16 local=32,8 elements=1024 n=64 k=16
// large: global=256,256 local=32,8 elements=65536 n=256 k=64
#define TW 32
#define TH 8

__kernel __attribute__((reqd_work_group_size(TW, TH, 1)))
void matmul_tiled(__global const float *a, __global const float *b, __global float *c, int n, int k)
{
    __local float as[TH][TH];
    __local float bs[TH][TW];
    int tx = get_local_id(0), ty = get_local_id(1);
    int col = get_group_id(0) * TW + tx;
    int row = get_group_id(1) * TH + ty;
    float acc = 0.0f;

    for (int t = 0; t < k; t += TH) {
        if (tx < TH)
            as[ty][tx] = a[row * k + t + tx];
        bs[ty][tx] = b[(t + ty) * n + col];
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int p = 0; p < TH; p++)
            acc += as[ty][p] * bs[p][tx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + col] = acc;
}
