#include "driver.h"
#include <cmnMemory.h>
#include <voAAC.h>

int main(void) {
    VO_MEM_OPERATOR memory = {.Alloc = cmnMemAlloc, .Free = cmnMemFree, .Set = cmnMemSet, .Copy = cmnMemCopy};
    VO_CODEC_INIT_USERDATA user = {.memflag = VO_IMF_USERMEMOPERATOR, .memData = &memory};
    AACENC_PARAM format = {.sampleRate = 44100, .bitRate = 128000, .nChannels = 2, .adtsUsed = 1};
    VO_AUDIO_CODECAPI codec;
    VO_HANDLE encoder;
    voGetAACEncAPI(&codec);
    if (codec.Init(&encoder, VO_AUDIO_CodingAAC, &user) || codec.SetParam(encoder, VO_PID_AAC_ENCPARAM, &format)) return 1;
    for (int frame = 0; frame < 5; frame++) {
        static int16_t samples[2048];
        static uint8_t bits[20480];
        VO_CODECBUFFER input = {(uint8_t *)samples, sizeof samples}, output = {bits, sizeof bits};
        VO_AUDIO_OUTPUTINFO told;
        speak(samples, 2048);
        if (codec.SetInputData(encoder, &input) || codec.GetOutputData(encoder, &output, &told)) return 1;
        checksum(bits, output.Length);
    }
    return 0;
}
