// Sums each work-group's elements with a tree in local memory.
// small: global=512 local=64 elements=512 scratch=64 n=500
// large: global=1048576 local=128 elements=1048576 scratch=128 n=1048000
__kernel void reduce_sum(__global const float *in, __global float *partial, __local float *scratch, uint n)
{
    uint gid = get_global_id(0);
    uint lid = get_local_id(0);

    scratch[lid] = gid < n ? in[gid] : 0.0f;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint s = get_local_size(0) / 2; s > 0; s >>= 1) {
        if (lid < s)
            scratch[lid] += scratch[lid + s];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (lid == 0)
        partial[get_group_id(0)] = scratch[0];
}
