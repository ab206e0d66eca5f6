// Counts bytes in local bins, then adds those to the global histogram.
// small: global=256 local=64 elements=3000 indices=256 bins=256 n=3000
// large: global=32768 local=128 elements=1000000 indices=256 bins=256 n=1000000
#define NUM_BINS 256

__kernel void histogram(__global const uchar *data, __global uint *bins, int n)
{
    __local uint counts[NUM_BINS];
    int i;

    for (i = get_local_id(0); i < NUM_BINS; i += get_local_size(0))
        counts[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (i = get_global_id(0); i < n; i += get_global_size(0))
        atomic_inc(&counts[data[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (i = get_local_id(0); i < NUM_BINS; i += get_local_size(0))
        atomic_add(&bins[i], counts[i]);
}
