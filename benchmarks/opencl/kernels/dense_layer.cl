// Applies a fully connected layer with a leaky ReLU to a batch; inputs is a multiple of 4.
// small: global=64,8 local=32,2 elements=2048 inputs=32 outputs=50 leak=0.1
// large: global=512,64 local=64,2 elements=262144 inputs=512 outputs=500 leak=0.1
#define LEAKY(v) ((v) > 0.0f ? (v) : leak * (v))

__kernel void dense_layer(__global const float *x, __global const float *weights, __global const float *bias,
                          __global float *y, const int inputs, const int outputs, const float leak)
{
    const int neuron = get_global_id(0);
    const int item = get_global_id(1);
    if (neuron < outputs) {
        float4 acc = (float4)(0.0f);
        for (int i = 0; i < inputs / 4; i++)
            acc += vload4(i, x + item * inputs) * (vload4(i, weights + neuron * inputs) - 0.5f);
        float v = acc.x + acc.y + acc.z + acc.w + bias[neuron];
        y[item * outputs + neuron] = LEAKY(v);
    }
}
