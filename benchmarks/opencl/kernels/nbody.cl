// Updates velocities from the gravity between all pairs of bodies.
// small: global=128 elements=128 n=100 dt=0.01 soft=0.01
// large: global=1280 elements=1280 n=1250 dt=0.01 soft=0.01
__kernel void nbody(__global const float4 *pos, __global float4 *vel, int n, float dt, float soft)
{
    int i = get_global_id(0);
    if (i >= n) return;

    float3 me = pos[i].xyz;
    float3 acc = (float3)(0.0f);
    for (int j = 0; j < n; j++) {
        float4 body = pos[j];
        float3 d = body.xyz - me;
        float inv = rsqrt(dot(d, d) + soft);
        acc += d * (body.w * inv * inv * inv);
    }
    vel[i] += (float4)(acc * dt, 0.0f);
}
