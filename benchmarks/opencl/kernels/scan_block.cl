// Computes inclusive prefix sums within each work-group, and each group's total.
// small: global=256 local=64 elements=256 indices=100 work=64
// large: global=524288 local=256 elements=524288 indices=100 work=256
__kernel void scan_block(__global const int *in, __global int *out, __global int *totals, __local int *work)
{
    int lid, size, gap, left;

    lid = get_local_id(0);
    size = get_local_size(0);
    work[lid] = in[get_global_id(0)];
    for (gap = 1; gap < size; gap *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        left = lid >= gap ? work[lid - gap] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        work[lid] += left;
    }
    out[get_global_id(0)] = work[lid];
    if (lid == size - 1)
        totals[get_group_id(0)] = work[lid];
}
