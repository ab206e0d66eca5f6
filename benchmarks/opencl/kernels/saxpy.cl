// Scales one vector and adds it to another.
// small: global=1024 elements=1000 n=1000 alpha=0.5
// large: global=4194304 elements=4194000 n=4194000 alpha=0.5
__kernel void saxpy(__global const float *x, __global float *y, float alpha, int n)
{
    int i = get_global_id(0);
    if (i < n)
        y[i] += alpha * x[i];
}
