// Runs one compare-and-swap pass of a bitonic sort.
// small: global=512 elements=1024 indices=100000 run=64 gap=8
// large: global=1048576 elements=2097152 indices=100000000 run=4096 gap=256
__kernel void bitonic_step(__global uint *keys, uint run, uint gap)
{
    uint t = get_global_id(0);
    uint lo = 2 * t - (t & (gap - 1));
    uint hi = lo + gap;
    uint a = keys[lo], b = keys[hi];
    bool ascending = (lo & run) == 0;
    if ((a > b) == ascending) {
        keys[lo] = b;
        keys[hi] = a;
    }
}
