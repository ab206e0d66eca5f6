#include "connected_layer.h"
#include "convolutional_layer.h"
#include "inputs.h"
#include "maxpool_layer.h"

int gpu_index = -1;

int main(void) {
    enum { BATCH = 4, SIDE = 32, LAYERS = 5 };
    layer layers[LAYERS] = {
        make_convolutional_layer(BATCH, SIDE, SIDE, 3, 16, 1, 3, 1, 1, LEAKY, 1, 0, 0, 0),
        make_maxpool_layer(BATCH, SIDE, SIDE, 16, 2, 2, 0),
        make_convolutional_layer(BATCH, SIDE / 2, SIDE / 2, 16, 32, 1, 3, 1, 1, LEAKY, 1, 0, 0, 0),
        make_maxpool_layer(BATCH, SIDE / 2, SIDE / 2, 32, 2, 2, 0),
        make_connected_layer(BATCH, SIDE * SIDE * 2, 64, LOGISTIC, 0, 0),
    };
    static float images[BATCH * SIDE * SIDE * 3], workspace[1 << 20];
    network net = {.batch = BATCH, .train = 1, .workspace = workspace};
    for (int step = 0; step < 24; step++) {
        for (int i = 0; i < BATCH * SIDE * SIDE * 3; i++) images[i] = noise();
        for (int n = 0; n < LAYERS; n++) {
            net.input = n ? layers[n - 1].output : images;
            fill_cpu(BATCH * layers[n].outputs, n == LAYERS - 1 ? 0.01 : 0, layers[n].delta, 1);
            layers[n].forward(layers[n], net);
        }
        for (int n = LAYERS; n--;) {
            net.input = n ? layers[n - 1].output : images, net.delta = n ? layers[n - 1].delta : 0;
            layers[n].backward(layers[n], net);
            if (layers[n].update) layers[n].update(layers[n], (update_args){BATCH, 0.001, 0.9, 0.0005});
        }
    }
    output(layers[LAYERS - 1].output, BATCH * 64 * sizeof(float));
}
