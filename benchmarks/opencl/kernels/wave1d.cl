// Advances a vibrating string by one step with a fourth-order stencil.
// small: global=512 local=64 elements=500 n=500 courant=0.25
// large: global=2097152 local=256 elements=2097000 n=2097000 courant=0.25
__kernel void wave1d(__global const float *now, __global float *other, float courant, int n)
{
    const int i = get_global_id(0);
    if (i < 2 || i >= n - 2) return;
    float bend = 16.0f * (now[i - 1] + now[i + 1]) - (now[i - 2] + now[i + 2]) - 30.0f * now[i];
    other[i] = 2.0f * now[i] - other[i] + courant * bend / 12.0f;
}
