// Two steps of an audio mixer, on Q15 samples.
#include <stdint.h>

void crossfade(int16_t *out, const int16_t *from, const int16_t *to, int count, int16_t share);
void accumulate(int32_t *bus, const int16_t *track, int count, int16_t gain);
