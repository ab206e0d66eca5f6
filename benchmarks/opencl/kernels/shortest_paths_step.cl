// Runs one Floyd-Warshall step, and records the pivot where it shortens a path.
// small: global=64,32 elements=900 indices=200 n=30 pivot=7
// large: global=1280,1280 elements=1562500 indices=1000 n=1250 pivot=77
__kernel void shortest_paths_step(__global uint *cost, __global int *via, int n, int pivot)
{
    int to = get_global_id(0), from = get_global_id(1);
    if (to >= n || from >= n)
        return;

    /* Costs are not negative, so the pivot's row and column are never written. */
    uint detour = cost[from * n + pivot] + cost[pivot * n + to];
    if (detour < cost[from * n + to]) {
        cost[from * n + to] = detour;
        via[from * n + to] = pivot;
    }
}
