// Sums non-uniform frequency samples at each voxel, as in MRI reconstruction.
// small: global=128 local=64 elements=128 samples=32 voxels=120 count=32
// large: global=2048 local=128 elements=2048 samples=160 voxels=2000 count=160
#define TWO_PI 6.2831853f

__kernel void fourier_sums(__global const float *xs, __global const float *ys, __global const float *zs,
                           __constant float4 *samples, __global float2 *field, int voxels, int count)
{
    int v = get_group_id(0) * get_local_size(0) + get_local_id(0);
    if (v >= voxels) return;

    float x = xs[v], y = ys[v], z = zs[v];
    float re = 0.0f, im = 0.0f;
    for (int s = 0; s < count; s++) {
        float phase = TWO_PI * (samples[s].x * x + samples[s].y * y + samples[s].z * z);
        re += samples[s].w * cos(phase);
        im += samples[s].w * sin(phase);
    }
    field[v] += (float2)(re, im);
}
