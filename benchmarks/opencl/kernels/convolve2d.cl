// Convolves a padded picture with a square filter in constant memory.
// small: global=64,8 elements=1024 filter=25 w=58 h=7 taps=5
// large: global=512,512 elements=262144 filter=25 w=500 h=500 taps=5
__kernel void convolve2d(__global const float *padded, __constant float *filter, __global float *out,
                         int w, int h, int taps)
{
    int x, y, i, j, pitch;
    float sum;

    x = get_global_id(0);
    y = get_global_id(1);
    if (x >= w || y >= h)
        return;
    pitch = w + taps - 1;
    sum = 0.0f;
    for (j = 0; j < taps; j++)
        for (i = 0; i < taps; i++)
            sum = mad(filter[j * taps + i], padded[(y + j) * pitch + x + i], sum);
    out[y * w + x] = sum;
}
