struct view {
    int rows, cols, stride;
    double *data, **row;
    int *whole;
};
#ifdef __cplusplus
extern "C"
#endif
void driver(const char *name, void (*kernel)(struct view *, struct view *, struct view *));

/* The test reads the plans from here: the height of the loops to jam, the factor, and whether in vectors. */
#define JAM(name, height, factor, kind) KERNEL(name)
#define TILE(name) KERNEL(name)
#ifdef __cplusplus
#define KERNEL(name) extern "C" void name(view *a, view *b, view *c)
#else
#define KERNEL(name) void name(struct view *a, struct view *b, struct view *c)
#endif
