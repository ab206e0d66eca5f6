// Counts hashed random points that fall inside the unit circle.
// small: global=256 local=64 elements=1 samples=24 seed=7
// large: global=16384 local=64 elements=1 samples=512 seed=7
static uint scramble(uint v)
{
    v = (v ^ (v >> 15)) * 0x6b43a9b5u;
    v = (v ^ (v >> 13)) * 0x3c6ef373u;
    return v ^ (v >> 16);
}

static float uniform(uint *counter)
{
    *counter += 0x9e3779b9u;
    return (scramble(*counter) >> 8) * 0x1p-24f;
}

__kernel void monte_carlo(volatile __global uint *total, int samples, uint seed)
{
    uint state = scramble((uint)get_global_id(0) + scramble(seed));
    uint hits = 0;
    for (int s = 0; s < samples; s++) {
        float x = uniform(&state);
        float y = uniform(&state);
        if (x * x + y * y < 1.0f)
            hits++;
    }
    atomic_add(total, hits);
}
