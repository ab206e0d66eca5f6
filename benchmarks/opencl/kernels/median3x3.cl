// Replaces each pixel by the median of its 3 by 3 neighbourhood.
// small: global=64,8 elements=512 w=59 h=7
// large: global=384,256 elements=98304 w=380 h=250
#define ORDER(a, b) do { float low = fmin(a, b); b = fmax(a, b); a = low; } while (0)

__kernel void median3x3(__global const float *in, __global float *out, int w, int h)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x < w && y < h) {
        float v[9];
        int count = 0;
        for (int dy = -1; dy <= 1; dy++)
            for (int dx = -1; dx <= 1; dx++)
                v[count++] = in[clamp(y + dy, 0, h - 1) * w + clamp(x + dx, 0, w - 1)];
        for (int i = 0; i < 5; i++)
            for (int j = i + 1; j < 9; j++)
                ORDER(v[i], v[j]);
        out[y * w + x] = v[4];
    }
}
