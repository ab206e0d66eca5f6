// Matches each 256-bit descriptor with the nearest one by Hamming distance.
// small: global=128 elements=128 indices=4294967296 queries=110 known=40
// large: global=2048 elements=2048 indices=4294967296 queries=2000 known=800
int hamming(uint8 a, uint8 b)
{
    uint8 bits = popcount(a ^ b);
    uint4 s = bits.lo + bits.hi;
    return s.x + s.y + s.z + s.w;
}

kernel void nearest_neighbour(global const uint8 *query, global const uint8 *reference, global int2 *match,
                              int queries, int known)
{
    const int q = get_global_id(0);
    if (q >= queries)
        return;
    const uint8 mine = query[q];
    int2 best = (int2)(-1, INT_MAX);
    for (int r = 0; r < known; r++) {
        int d = hamming(mine, reference[r]);
        if (d >= best.y)
            continue;
        best = (int2)(r, d);
    }
    match[q] = best;
}
