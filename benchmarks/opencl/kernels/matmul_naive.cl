// Multiplies an m by k matrix with a k by n matrix.
// small: global=64,16 elements=1024 m=15 n=50 k=18
// large: global=256,256 elements=65536 m=250 n=250 k=200
__kernel void matmul_naive(__global const float *a, __global const float *b, __global float *c,
                           int m, int n, int k)
{
    const int col = get_global_id(0);
    const int row = get_global_id(1);
    if (row >= m || col >= n)
        return;

    float sum = 0.0f;
    for (int p = 0; p < k; p++)
        sum += a[row * k + p] * b[p * n + col];
    c[row * n + col] = sum;
}
