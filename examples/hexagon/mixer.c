#include "mixer.h"

void crossfade(int16_t *out, const int16_t *from, const int16_t *to, int count, int16_t share) {
    for (int i = 0; i < count; i++) out[i] = (int16_t)((from[i] * (32767 - share) + to[i] * share) >> 15);
}

void accumulate(int32_t *bus, const int16_t *track, int count, int16_t gain) {
    for (int i = 0; i < count; i++) bus[i] += track[i] * gain >> 8;
}
