// Transposes a matrix directly in global memory.
// small: global=64,16 elements=1024 width=60 height=13
// large: global=1536,1024 elements=1500000 width=1500 height=1000
__kernel void transpose_naive(__global float *dst, __global const float *src, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x < width && y < height)
        dst[x * height + y] = src[y * width + x];
}
