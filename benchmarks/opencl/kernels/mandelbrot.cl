// Counts the iterations until each point escapes the Mandelbrot set.
// small: global=64,12 elements=768 w=60 h=11 limit=24
// large: global=320,256 elements=81920 w=300 h=250 limit=100
__kernel void mandelbrot(__global int *counts, int w, int h, int limit)
{
    int px = get_global_id(0), py = get_global_id(1);
    if (px >= w || py >= h) return;

    float2 c = (float2)(-2.0f + 3.0f * px / w, -1.2f + 2.4f * py / h);
    float2 z = 0.0f;
    int it = 0;
    while (it < limit && z.x * z.x + z.y * z.y <= 4.0f) {
        z = (float2)(z.x * z.x - z.y * z.y, 2.0f * z.x * z.y) + c;
        ++it;
    }
    counts[py * w + px] = it;
}
