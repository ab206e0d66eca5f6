// Relaxes the outgoing edges of the active vertices, as in Bellman-Ford.
// small: global=256 elements=2000 indices=250 vertices=250 degree=8
// large: global=131072 elements=1040000 indices=130000 vertices=130000 degree=8
__kernel void graph_relax(__global const int *targets, __global const int *weights, __global const int *active,
                          __global const int *dist, __global int *next, int vertices, int degree)
{
    int v = get_global_id(0);
    if (v >= vertices || !(active[v] & 1))
        return;

    int base = dist[v];
    for (int e = v * degree; e < (v + 1) * degree; e++) {
        int u = targets[e];
        int offer = base + weights[e] % 16 + 1;
        if (offer < dist[u])
            atomic_min(next + u, offer);
    }
}
