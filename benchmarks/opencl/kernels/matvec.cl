// Multiplies a matrix with a vector, one row for each work-item.
// small: global=128 elements=4800 rows=120 cols=40
// large: global=4096 elements=4000000 x=1000 y=4000 rows=4000 cols=1000
__kernel void matvec(__global const float *restrict matrix, __global const float *restrict x,
                     __global float *restrict y, unsigned int rows, unsigned int cols)
{
    unsigned int r = get_global_id(0);
    if (r < rows) {
        __global const float *line = matrix + r * cols;
        float total = 0;
        for (unsigned int c = 0; c < cols; ++c)
            total += line[c] * x[c];
        y[r] = total;
    }
}
