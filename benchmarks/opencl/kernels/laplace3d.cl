// Applies the seven-point Laplacian to a volume, with zero on its faces.
// small: global=64,6,4 local=32,2,2 elements=1536 nx=50 ny=6 nz=4
// large: global=128,128,96 local=32,2,2 elements=1572864 nx=125 ny=126 nz=96
__kernel void laplace3d(__global const float *u, __global float *out, int nx, int ny, int nz)
{
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    int plane = nx * ny;
    int c = z * plane + y * nx + x;

    if (x < nx && y < ny && z < nz) {
        bool face = x == 0 || y == 0 || z == 0 || x == nx - 1 || y == ny - 1 || z == nz - 1;
        if (face)
            out[c] = 0.0f;
        else
            out[c] = u[c - 1] + u[c + 1] + u[c - nx] + u[c + nx] + u[c - plane] + u[c + plane] - 6.0f * u[c];
    }
}
