// Composites premultiplied RGBA pixels in a grid-stride loop.
// small: global=256 local=64 elements=900 n=900 opacity=0.75
// large: global=262144 local=128 elements=1000000 n=1000000 opacity=0.75
kernel void blend4(global const float4 *top, global float4 *canvas, float opacity, uint n)
{
    for (size_t i = get_global_id(0); i < n; i += get_global_size(0)) {
        float4 p = top[i] * opacity;
        canvas[i] = clamp(p + canvas[i] * (1.0f - p.w), 0.0f, 1.0f);
    }
}
