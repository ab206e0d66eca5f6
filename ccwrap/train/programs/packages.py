"""The programs that are labelled: Debian's source, how it is built without its own SIMD code, and its workload."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Program:
    """Both commands are for sh. The build finds `workloads/` in $OURS; a run has its programs in $BIN, and $IN."""

    name: str  # of Debian's source package
    licence: str  # of the files that are used, by its debian/copyright
    level: int  # after -O
    build: str
    run: str = "$BIN/app"


def _c(words: str) -> str:
    return f"$CC $CFLAGS -o app {words} -lm"


def _cxx(words: str) -> str:
    return f"$CXX $CFLAGS -o app {words}"


def _some(folder: str, stems: str, suffix: str = ".c") -> str:
    """Only the files that the workload needs, which leave some symbols of the others undefined."""
    sources = " ".join(f"{folder}/{stem}{suffix}" for stem in stems.split())
    return f"{sources} -no-pie -Wl,--unresolved-symbols=ignore-all"


def _cmake(options: str, targets: str) -> str:
    return f"cmake -B out -DCMAKE_BUILD_TYPE=None -DBUILD_SHARED_LIBS=OFF {options} && make -C out {targets}"


def _times(count: int, command: str) -> str:
    return f"for n in $(seq {count}); do {command}; done"


_ABSENT = " ".join(f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in "ZLIB PNG TIFF LCMS LCMS2".split())
# fmt: off
_ALL = (
    Program("apriltag", "BSD-2-Clause", 3, _c("-I. $OURS/apriltag.c apriltag.c apriltag_quad_thresh.c tag16h5.c "
            + _some("common", "g2d homography image_u8 matd svd22 time_util unionfind workerpool zarray zmaxheap"))),
    Program("box2d", "MIT", 2, _cxx("-Iinclude -Isrc $OURS/box2d.cpp src/collision/*.cpp src/common/*.cpp "
            + _some("src/dynamics", "b2_body b2_*contact* b2_fixture b2_island b2_world*", ".cpp"))),
    Program("brotli", "MIT", 2, _c("-Ic/include c/common/*.c c/dec/*.c c/enc/*.c c/tools/brotli.c"),
            "$BIN/app -q 6 <$IN/text.txt >a.br; $BIN/app -d <a.br; $BIN/app -q 10 <$IN/short.txt"),
    Program("chipmunk", "MIT", 3, _c("-DNDEBUG -Iinclude $OURS/chipmunk.c $(ls src/*.c | grep -v Hasty)")),
    Program("cminpack", "BSD-3-Clause", 3, _c("-I. $OURS/cminpack.c " + _some(".",
            "dogleg dpmpar enorm fdjac1 fdjac2 hybrd hybrd1 lmdif lmdif1 lmpar qform qrfac qrsolv r1mpyq r1updt"))),
    Program("darknet", "MIT", 3, _c("-Iinclude -Isrc $OURS/darknet.c " + _some("src",
            "activations batchnorm_layer blas col2im connected_layer convolutional_layer gemm im2col maxpool_layer"
            " utils"))),
    Program("fasttext", "MIT", 3, _cxx("-std=c++17 -DNDEBUG -pthread src/*.cc"),
            "$BIN/app skipgram -input $IN/short.txt -output m -thread 1 -epoch 3 -bucket 5000 -verbose 0"),
    Program("giflib", "MIT", 2, _c("gif2rgb.c getarg.c qprintf.c quantize.c ?gif_lib.c gif_err.c gif_hash.c gifalloc.c"
            " openbsd-reallocarray.c"),
            _times(6, "$BIN/app -1 -s 1024 768 <$IN/photo.rgb >a.gif; $BIN/app -1 -o a.rgb a.gif")),
    Program("lcms2", "MIT", 2, _c("-Iinclude -DCMS_DONT_USE_SSE2 $OURS/lcms2.c src/*.c")),
    Program("leptonlib", "BSD-2-Clause", 2, "echo '#define L_LITTLE_ENDIAN' >src/endianness.h && "
            + _c("-Isrc $OURS/leptonlib.c " + _some("src",
            "arrayaccess convolve edge grayquant graymorph kernel numabasic pix1 pix2 pixconv rop roplow rotateam"
            " scale1 scale2 utils1 utils2"))),
    Program("lerc", "Apache-2.0", 2, _cxx("-Isrc/LercLib/include $OURS/lerc.cpp $(find src/LercLib -name '*.cpp')")),
    Program("libdeflate", "MIT", 2, _c("-I. $OURS/libdeflate.c lib/deflate_*.c lib/utils.c lib/x86/*.c")),
    Program("libdivsufsort", "MIT", 3, _cmake("-DBUILD_EXAMPLES=ON", "bwt"), _times(3, "$BIN/bwt $IN/text.txt a.bwt")),
    Program("libebur128", "MIT", 3, _c("-Iebur128 -Iebur128/queue $OURS/libebur128.c ebur128/ebur128.c")),
    Program("libjpeg-turbo", "IJG and BSD-3-Clause", 3,
            _cmake("-DWITH_SIMD=0 -DENABLE_SHARED=0 -DWITH_TURBOJPEG=0", "cjpeg-static djpeg-static"),
            _times(5, "$BIN/cjpeg-static -quality 85 $IN/photo.ppm >a.jpg; $BIN/djpeg-static a.jpg >a.ppm; "
            "$BIN/cjpeg-static -dct float -sample 1x1 a.ppm >b.jpg; $BIN/djpeg-static -dct fast b.jpg >b.ppm")),
    Program("liblbfgs", "MIT", 3, _c("-Iinclude $OURS/liblbfgs.c lib/lbfgs.c")),
    Program("liblinear", "BSD-3-Clause", 3,
            "$CC $CFLAGS -c train.c && " + _cxx("train.o " + _some(".", "linear tron", ".cpp")),
            "for solver in 1 4 5 7; do $BIN/app -q -s $solver -c 0.05 -e 0.0001 $IN/samples.txt $solver.txt; done"),
    Program("libsquish", "MIT", 2, _cxx("-I. $OURS/libsquish.cpp *.cpp")),
    Program("libtommath", "Unlicense", 3, "cat bn_*.c >all.c && " + _c("-I. $OURS/libtommath.c all.c")),
    Program("libvpx", "BSD-3-Clause", 3,
            "LD=$CC ./configure --target=generic-gnu --disable-vp9 --disable-unit-tests --disable-docs"
            " --disable-webm-io --disable-libyuv --disable-multithread --disable-dependency-tracking --disable-tools"
            " && make target=libs HAVE_GNU_STRIP=no && make target=examples vpxenc",
            "$BIN/vpxenc -q -w 352 -h 288 --ivf -p 1 --good --cpu-used=2 --target-bitrate=900 -o a.ivf $IN/clip.yuv"),
    Program("libyuv", "BSD-3-Clause", 2, _cxx("-DLIBYUV_DISABLE_X86 -Iinclude $OURS/libyuv.cpp " + _some("source",
            "compare compare_common convert convert_argb convert_from_argb cpu_id planar_functions rotate"
            " rotate_common row_common scale scale_argb scale_common", ".cc"))),
    Program("liquid-dsp", "MIT", 2, "echo '#define SIZEOF_INT 4\n#define SIZEOF_UNSIGNED_INT 4' >config.h && "
            + _c("-I. -Iinclude $OURS/liquid-dsp.c " + _some("src",
            "libliquid buffer/src/buffer*f dotprod/src/dotprod_???f dotprod/src/sumsq equalization/src/equalizer_cccf"
            " fft/src/fftf fft/src/fft_utilities filter/src/filter_crcf filter/src/firdes math/src/math"
            " math/src/math.bessel math/src/math.gamma math/src/modular_arithmetic math/src/windows"
            " matrix/src/matrixf utility/src/msb_index utility/src/byte_utilities"))),
    Program("meshoptimizer", "MIT", 3,
            _cxx("-DNDEBUG -DMESHOPTIMIZER_NO_SIMD -Isrc $OURS/meshoptimizer.cpp src/*.cpp")),
    Program("muscle3", "public domain", 3, _cxx("-DNDEBUG -std=gnu++11 $(ls *.cpp)"),
            "$BIN/app -quiet -maxiters 2 -in $IN/many.fasta"),
    Program("opencore-amr", "Apache-2.0", 2,
            "./configure --disable-shared --enable-examples && make -C amrnb && make -C test amrnb-enc amrnb-dec",
            "$BIN/amrnb-enc $IN/narrow.wav a.amr; $BIN/amrnb-dec a.amr a.wav"),
    Program("openh264", "BSD-2-Clause", 3, 'make USE_ASM=No CC="$CC" CXX="$CXX" h264enc && cp testbin/*.cfg $IN',
            "cp $IN/layer2.cfg .; $BIN/h264enc $IN/welsenc.cfg -org $IN/clip.yuv -sw 352 -sh 288 -dw 0 352 -dh 0 288"
            " -frms 24 -rc -1 -threadIdc 1 -bf a.264 >/dev/null; $BIN/h264enc $IN/welsenc.cfg -org $IN/clip.yuv"
            " -sw 352 -sh 288 -dw 0 176 -dh 0 144 -frms 24 -denois 1 -threadIdc 1 -bf b.264 >/dev/null"),
    Program("openjpeg2", "BSD-2-Clause", 3,
            'CFLAGS="$CFLAGS -DNDEBUG -U__SSE__ -U__SSE2__" ' + _cmake(_ABSENT, "opj_compress opj_decompress"),
            "$BIN/opj_compress -I -q 32 -i $IN/photo.ppm -o a.j2k >/dev/null; "
            + _times(3, "$BIN/opj_decompress -quiet -i a.j2k -o a.raw")),
    Program("probcons", "public domain", 3, _cxx("-DNDEBUG -DNumInsertStates=2 -DVERSION='\"1\"' -std=gnu++11 Main.cc"),
            "$BIN/app $IN/few.fasta 2>/dev/null"),
    Program("qhull", "Qhull", 3, _c("-Isrc src/libqhull_r/*_r.c src/qhull/unix_r.c"),
            "$BIN/app d Qt i <$IN/points.txt"),
    Program("vo-aacenc", "Apache-2.0", 2, "./configure --disable-shared --enable-example && make",
            _times(2, "$BIN/aac-enc -r 128000 $IN/music.wav a.aac")),
    Program("vo-amrwbenc", "Apache-2.0", 2, "./configure --disable-shared --enable-example && make",
            "$BIN/amrwb-enc $IN/wide.wav a.awb"),
    Program("voro++", "BSD-3-Clause", 3, _cxx("src/cmd_line.cc src/voro++.cc"),
            "cp $IN/particles.txt p; $BIN/app 0 1 0 1 0 1 p"),
    Program("wavpack", "BSD-3-Clause", 2,
            "./configure --disable-shared --disable-asm --without-iconv && make cli/wavpack cli/wvunpack",
            "$BIN/wavpack -q -y -h -x1 $IN/music.wav -o a.wv; $BIN/wvunpack -q -y a.wv -o a.wav"),
    Program("zopfli", "Apache-2.0", 2, _c("src/zopfli/*.c"), "$BIN/app --i4 -c $IN/short.txt"),
)
# fmt: on
PROGRAMS = {program.name: program for program in _ALL}
