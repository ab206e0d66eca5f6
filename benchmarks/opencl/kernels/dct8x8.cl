// Takes the cosine transform of 8 by 8 blocks, four blocks for each work-group.
// small: global=64,8 local=32,8 elements=512
// large: global=512,512 local=32,8 elements=262144
__constant float cosine[16] = {
    1.0f, 0.98078528f, 0.92387953f, 0.83146961f, 0.70710678f, 0.55557023f, 0.38268343f, 0.19509032f,
    0.0f, -0.19509032f, -0.38268343f, -0.55557023f, -0.70710678f, -0.83146961f, -0.92387953f, -0.98078528f};

float basis(int freq, int at)
{
    int phase = (2 * at + 1) * freq;
    if (freq == 0)
        return 0.35355339f;
    return (phase & 16 ? -0.5f : 0.5f) * cosine[phase & 15];
}

__attribute__((reqd_work_group_size(32, 8, 1)))
__kernel void dct8x8(__global const float *pixels, __global float *coeffs)
{
    __local float block[8][32], across[8][32];
    const int x = get_local_id(0), y = get_local_id(1);
    const int at = get_global_id(1) * get_global_size(0) + get_global_id(0);
    float sum = 0.0f;

    block[y][x] = pixels[at];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < 8; i++)
        sum += basis(x & 7, i) * block[y][(x & ~7) + i];
    across[y][x] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum = 0.0f;
    for (int i = 0; i < 8; i++)
        sum += basis(y, i) * across[i][x];
    coeffs[at] = sum;
}
