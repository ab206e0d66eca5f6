// Runs one out-of-place radix-2 pass of a Fourier transform.
// small: global=256 local=64 elements=512 span=16
// large: global=262144 local=128 elements=524288 span=1024
typedef float2 cfloat;
#define CMUL(a, b) ((cfloat)((a).x * (b).x - (a).y * (b).y, (a).x * (b).y + (a).y * (b).x))

__kernel void fft_step(__global const float2 *in, __global float2 *out, int span)
{
    int i = get_global_id(0);
    int k = i % span;
    float angle = -M_PI_F * k / span;
    cfloat twiddle = (cfloat)(cos(angle), sin(angle));
    cfloat even = in[i];
    cfloat odd = in[i + get_global_size(0)];

    odd = CMUL(odd, twiddle);
    out += 2 * (i - k) + k;
    out[0] = even + odd;
    out[span] = even - odd;
}
