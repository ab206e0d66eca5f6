// Prices European calls and puts.
// small: global=256 elements=250 n=250 rate=0.03 vol=0.25
// large: global=49152 elements=49000 n=49000 rate=0.03 vol=0.25
float normal_cdf(float x)
{
    return 0.5f * erfc(-x * M_SQRT1_2_F);
}

__kernel void black_scholes(__global const float *spot, __global const float *strike, __global const float *term,
                            __global float *call, __global float *put, float rate, float vol, int n)
{
    int id = get_global_id(0);
    if (id < n) {
        float s = mix(20.0f, 80.0f, spot[id]);
        float k = mix(20.0f, 80.0f, strike[id]);
        float t = mix(0.25f, 5.0f, term[id]);
        float spread = vol * sqrt(t);
        float d1 = (log(s / k) + (rate + 0.5f * vol * vol) * t) / spread;
        float present = k * exp(-rate * t);
        float price = s * normal_cdf(d1) - present * normal_cdf(d1 - spread);
        call[id] = price;
        put[id] = price - s + present;
    }
}
