// Takes the softmax of each row, one row for each work-item.
// small: global=128 elements=2400 rows=120 classes=20
// large: global=8192 elements=512000 rows=8000 classes=64
__kernel void softmax(__global const float *logits, __global float *probs, int rows, int classes)
{
    int row = get_global_id(0);
    if (row >= rows)
        return;
    logits += row * classes;
    probs += row * classes;

    float peak = -INFINITY, sum = 0.0f;
    for (int c = 0; c < classes; c++)
        peak = fmax(peak, logits[c]);
    for (int c = 0; c < classes; c++) {
        float e = exp(logits[c] - peak);
        probs[c] = e;
        sum += e;
    }
    for (int c = 0; c < classes; c++)
        probs[c] /= sum;
}
