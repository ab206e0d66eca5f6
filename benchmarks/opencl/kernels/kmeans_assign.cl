// Labels each point with its nearest centre; the points are stored by feature.
// small: global=256 local=64 elements=1500 centres=30 n=250 k=5 dims=6
// large: global=32768 local=128 elements=512000 centres=256 n=32000 k=16 dims=16
__kernel void kmeans_assign(__global const float *points, __global const float *centres, __global int *label,
                            int n, int k, int dims)
{
    int p = get_global_id(0);
    int best = 0, c, d;
    float least = FLT_MAX;

    if (p < n) {
        for (c = 0; c < k; c++) {
            float dist = 0.0f;
            for (d = 0; d < dims; d++) {
                float diff = points[d * n + p] - centres[c * dims + d];
                dist += diff * diff;
            }
            if (dist < least) {
                least = dist;
                best = c;
            }
        }
        label[p] = best;
    }
}
