
void product(int n, int m, int p, const float *a, const float *b, float *c) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++) {
            float sum = 0;
            for (int k = 0; k < p; k++) sum += a[i * p + k] * b[k * m + j];
            c[i * m + j] = sum;
        }
}

void scale(int n, int *a) { for (int i = 0; i < n; i++) a[i] = a[i] * 3 + 1; }
void skipped(int n, int *a) { for (int i = 0; i < n; i++) a[i] *= a[i]; }
