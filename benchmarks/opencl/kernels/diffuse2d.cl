// Diffuses heat over a plate with insulated edges and a source term.
// small: global=64,16 local=32,4 elements=1024 w=61 h=14 rate=0.2
// large: global=1536,1024 local=32,4 elements=1500000 w=1500 h=1000 rate=0.2
#define AT(x, y) temp[clamp((y), 0, h - 1) * w + clamp((x), 0, w - 1)]

__kernel void diffuse2d(__global const float *temp, __global const float *source, __global float *next,
                        int w, int h, float rate)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x >= w) return;
    if (y >= h) return;
    float here = AT(x, y);
    float around = AT(x - 1, y) + AT(x + 1, y) + AT(x, y - 1) + AT(x, y + 1);
    next[y * w + x] = here + rate * (around - 4.0f * here) + source[y * w + x];
}
