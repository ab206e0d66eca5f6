// What the layer knows of the driver's objects, by their handles.
enum { BUCKETS = 1024 };

// The start of each. The driver's own counts include its launches, so the layer keeps its own.
typedef struct Entry {
    struct Entry *next;
    void *handle;
    unsigned references;
    pthread_mutex_t lock;
} Entry;

static Entry *table[BUCKETS];
static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;

static Entry **slot(void *handle) {
    Entry **at = &table[((uintptr_t)handle >> 4) * 2654435761u % BUCKETS];
    while (*at && (*at)->handle != handle) at = &(*at)->next;
    return at;
}

static void *enter(void *handle, size_t size) {
    Entry *entry = handle ? calloc(1, size) : NULL;
    if (!entry) return NULL;
    *entry = (Entry){NULL, handle, 1, PTHREAD_MUTEX_INITIALIZER};
    pthread_mutex_lock(&table_lock);
    Entry **at = slot(handle);
    entry->next = *at ? (*at)->next : NULL;
    *at = entry;
    pthread_mutex_unlock(&table_lock);
    return entry;
}

// Adds to its references, and takes it out of the table with the last.
static void *find(void *handle, int change, bool *is_last) {
    pthread_mutex_lock(&table_lock);
    Entry **at = slot(handle), *entry = *at;
    bool last = entry && !(entry->references += change);
    if (last) *at = entry->next;
    pthread_mutex_unlock(&table_lock);
    if (is_last) *is_last = last;
    return entry;
}
