// Sums gravitational accelerations, with the bodies staged in local memory.
// small: global=128 local=64 elements=128 cache=64 soft=0.01
// large: global=1280 local=128 elements=1280 cache=128 soft=0.01
static inline float4 pull(float4 on, float4 from, float soft)
{
    float4 d = from - on;
    d.w = 0.0f;
    float r2 = d.x * d.x + d.y * d.y + d.z * d.z + soft;
    return d * (from.w / (r2 * sqrt(r2)));
}

__kernel void nbody_tiled(__global const float4 *pos, __global float4 *accel, __local float4 *cache, float soft)
{
    const size_t gid = get_global_id(0), lid = get_local_id(0), size = get_local_size(0);
    const float4 me = pos[gid];
    float4 sum = 0.0f;

    for (size_t tile = 0; tile < get_num_groups(0); tile++) {
        cache[lid] = pos[tile * size + lid];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (size_t j = 0; j < size; j++)
            sum += pull(me, cache[j], soft);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    accel[gid] = sum;
}
