// Multiplies a sparse matrix, whose rows vary in length, with a vector.
// small: global=256 local=32 elements=3000 indices=250 rows=250 pitch=12
// large: global=131072 local=128 elements=3120000 indices=130000 lengths=130000 x=130000 y=130000 rows=130000 pitch=24
__kernel void spmv(__global const float *values, __global const int *columns, __global const int *lengths,
                   __global const float *x, __global float *y, int rows, int pitch)
{
    int row = get_global_id(0);
    if (row < rows) {
        int begin = row * pitch;
        int end = begin + lengths[row] % (pitch + 1);
        float sum = 0.0f;
        for (int e = begin; e < end; e++)
            sum += values[e] * x[columns[e]];
        y[row] = sum;
    }
}
