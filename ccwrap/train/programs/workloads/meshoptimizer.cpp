#include "inputs.h"
#include "meshoptimizer.h"
#include <vector>

int main() {
    const unsigned side = 280, count = side * side;
    unsigned char *rgb = input("photo.rgb", 0);
    std::vector<float> points, moved(3 * count);
    std::vector<unsigned> faces;
    for (unsigned i = 0; i < count; i++) {
        points.insert(points.end(), {float(i % side), float(i / side), rgb[3 * (i / side * WIDTH + i % side)] * 0.1f});
        if (i % side && i / side) faces.insert(faces.end(), {i, i - 1, i - side, i - 1, i - side - 1, i - side});
    }
    size_t size = faces.size();
    std::vector<unsigned> a(size), b(size);
    std::vector<unsigned char> blob(1 << 23);
    meshopt_optimizeVertexCache(a.data(), faces.data(), size, count);
    meshopt_optimizeOverdraw(b.data(), a.data(), size, points.data(), count, 12, 1.05f);
    printf("%a\n", meshopt_analyzeOverdraw(b.data(), size, points.data(), count, 12).overdraw);
    output(a.data(), 4 * meshopt_simplify(a.data(), b.data(), size, points.data(), count, 12, size / 5, 0.1f, 0, 0));
    for (int pass = 0; pass < 12; pass++) {
        size_t length = meshopt_encodeVertexBuffer(blob.data(), blob.size(), points.data(), count, 12);
        meshopt_decodeVertexBuffer(moved.data(), count, 12, blob.data(), length);
        length = meshopt_encodeIndexBuffer(blob.data(), blob.size(), b.data(), size);
        meshopt_decodeIndexBuffer(a.data(), size, 4, blob.data(), length), output(blob.data(), 4096);
    }
}
