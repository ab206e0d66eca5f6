"""The packages that the corpus is drawn from: the files that are used, their licence, and how they compile."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ccwrap.train.real.guesses import Hints, constants
from ccwrap.train.real.recipe import SIZE, constant, linear


@dataclass(frozen=True)
class Package:
    name: str  # of Debian's source package
    licence: str  # of the files that are used, by its debian/copyright
    sources: Mapping[str, str]  # folders, each with patterns for its files
    includes: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    headers: Mapping[str, str] = field(default_factory=dict)  # ours, in place of those that it would generate
    companions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # compiled with the files of a pattern
    casts: Mapping[str, str] = field(default_factory=dict)  # the typedefs that a pointer of this name is cast to
    hints: Hints = ()

    def files(self, tree: Path) -> list[str]:
        globs = (f"{folder}/{pattern}" for folder, patterns in self.sources.items() for pattern in patterns.split())
        return sorted({str(path.relative_to(tree)) for pattern in globs for path in tree.glob(pattern)})


def defines(text: str) -> str:
    """Words as after -D."""
    return "".join(f"#define {name} {value or 1}\n" for name, _, value in (w.partition("=") for w in text.split()))


def _c(stems: str, suffix: str = ".c") -> str:
    return " ".join(stem + suffix for stem in stems.split())


_AMR = "opencore/codecs_v2/audio/gsm_amr"
_STANDARD = "#include <math.h>\n#include <stdint.h>\n#include <stdlib.h>\n#include <string.h>\n"
_SPEECH: Hints = (("t0|pit_lag", constants(57)), ("mu|gamma|sharp|gain", constants(22282)), ("m", constants(16)))

_ALL = (
    Package(
        "darknet",
        "MIT",
        {
            "src": _c(
                "activations avgpool_layer batchnorm_layer blas col2im convolutional_layer crop_layer data gemm im2col"
                " local_layer matrix maxpool_layer region_layer utils yolo_layer box"
            )
        },
        ("include", "src"),
        hints=(
            ("batch|groups", constants(2)),
            ("stride.?|pad", constants(1, 2)),
            ("ksize", constants(3)),
            ("size", (SIZE, constant(3))),
            ("channels|filters|c|c[12]|out_c", constants(8)),
        ),
    ),
    Package(
        "hmmer",
        "BSD-like (Janelia Farm), Easel only",
        {"easel": _c("esl_dmatrix esl_vectorops esl_matrixops esl_hmm esl_ratematrix esl_stats esl_scorematrix")},
        ("easel",),
        headers={"esl_config.h": _STANDARD + defines("HAVE_STDINT_H HAVE_INTTYPES_H HAVE_UNISTD_H HAVE_SYS_TYPES_H")},
    ),
    Package("htsengine", "BSD-3-Clause", {"lib": _c("HTS_vocoder HTS_pstream HTS_sstream HTS_model")}, ("include",)),
    Package(
        "hypre",
        "Apache-2.0 or MIT; BSD-3-Clause for BLAS and LAPACK",
        {
            "src/blas": "d*.c idamax.c",
            "src/lapack": _c("dlacpy dlan?? dlascl dlaset dlasr dlaswp dorg2? dorgl2 dlarft dlasq[56]"),
            "src/seq_mv": _c("vector vector_batched csr_matvec csr_matop"),
            "src/utilities": "fortran_matrix.c",
            "src/parcsr_block_mv": "csr_block_matvec.c",
        },
        tuple(f"src/{name}" for name in ". blas lapack utilities seq_mv parcsr_mv multivector IJ_mv".split()),
        headers={"HYPRE_config.h": defines("HYPRE_SEQUENTIAL HYPRE_MAXDIM=3 HYPRE_USING_HOST_MEMORY")},
        companions={"src/blas/d*": ("src/blas/lsame.c",), "src/lapack/*": ("src/lapack/lsame.c",)},
        hints=(("num_vectors", constants(1, 4)), ("idxstride", constants(1)), ("vecstride|globalheight", (SIZE,))),
    ),
    Package(
        "leptonlib",
        "BSD-2-Clause",
        {"src": _c("scale1 scale2 convolve grayquant rotateam seedfill graymorph roplow fmorphgenlow.1 edge pixarith")},
        ("src",),
        headers={"endianness.h": defines("L_LITTLE_ENDIAN")},
        hints=(("d", constants(8, 32, 1)), ("[wh]c|[hv]?size", constants(3)), ("connectivity", constants(4, 8))),
    ),
    Package(
        "libjpeg-turbo",
        "IJG and BSD-3-Clause",
        {".": _c("jccolor jcsample jdcolor jdsample jdmerge jfdct* jidct* jcdctmgr jquant[12] jcphuff")},
        (".",),
        headers={
            "jconfig.h": defines("JPEG_LIB_VERSION=62 BITS_IN_JSAMPLE=8 HAVE_STDDEF_H HAVE_STDLIB_H"),
            "jconfigint.h": defines("INLINE=inline SIZEOF_SIZE_T=8 FALLTHROUGH=; THREAD_LOCAL=__thread"),
        },
        casts={
            "dct_table": "ISLOW_MULT_TYPE IFAST_MULT_TYPE FLOAT_MULT_TYPE",
            "cconvert": "my_cconvert_ptr",
            "cquantize": "my_cquantize_ptr",
            "upsample": "my_merged_upsample_ptr my_upsample_ptr",
        },
        hints=((".*samp_factor", constants(2)), ("(input|output)_(row|col)|in_row_group_ctr", constants(0))),
    ),
    Package("liblbfgs", "MIT", {"lib": "lbfgs.c"}, ("include", "lib"), hints=(("end", (SIZE,)),)),
    Package(
        "libvpx",
        "BSD-3-Clause",
        {
            "vpx_dsp": _c(
                "add_noise avg deblock fwd_txfm intrapred loopfilter psnr quantize sad ssim subtract sum_squares"
                " variance vpx_convolve"
            ),
            "vp8/common": _c("filter idctllm loopfilter_filters mfqe"),
            "vp8/encoder": _c("dct temporal_filter denoising"),
            "vpx_scale/generic": "gen_scalers.c",
        },
        (".",),
        headers={
            "vpx_config.h": defines(
                "INLINE=inline CONFIG_VP9_HIGHBITDEPTH=0 CONFIG_ENCODERS CONFIG_TEMPORAL_DENOISING"
                " CONFIG_VP8 CONFIG_POSTPROC CONFIG_REALTIME_ONLY=0"
            ),
            **dict.fromkeys(
                ("vpx_dsp_rtcd.h", "vp8_rtcd.h", "vpx_scale_rtcd.h"),
                '#include "vpx/vpx_integer.h"\n#include "vpx_dsp/vpx_dsp_common.h"\n#include "vpx_dsp/vpx_filter.h"\n'
                "void vpx_convolve_avg_c(), vpx_comp_avg_pred_c();\n",
            ),
        },
        hints=((".*step_q4", constants(16)), ("[xy]0_q4|[xy]_?offset", constants(3)), ("p", (linear(1, 64),))),
    ),
    Package(
        "libyuv",
        "BSD-3-Clause",
        {"source": _c("row_common scale_common rotate_common compare_common", ".cc")},
        ("include",),
        ("-DLIBYUV_DISABLE_X86",),
        hints=((".*stride.*", (linear(8, 64),)), ("dx", constants(98304)), (".*fraction", constants(85))),
    ),
    Package(
        "liquid-dsp",
        "MIT",
        {
            "src/matrix/src": _c("matrixf matrixcf smatrixf"),
            "src/vector/src": "*.port.c",
            "src/dotprod/src": _c("dotprod_rrrf dotprod_crcf dotprod_cccf sumsq"),
            "src/math/src": _c("polyf polycf"),
            "src/fft/src": _c("fftf fft_utilities"),
            "src/filter/src": _c("group_delay firdes iirdes filter_rrrf"),
            "src/equalization/src": "equalizer_rrrf.c",
            "src/fec/src": _c("interleaver crc"),
            "src/utility/src": _c("byte_utilities shift_array bshift_array"),
        },
        ("include",),
        headers={"config.h": defines("SIZEOF_INT=4 SIZEOF_UNSIGNED_INT=4")},
    ),
    Package("nifticlib", "public domain", {"niftilib": "nifti1_io.c"}, ("niftilib", "znzlib")),
    Package(
        "openblas",
        "BSD-3-Clause and BSD-2-Clause",
        {
            "kernel/generic": _c(
                "dot geadd gemm_beta gemm_[nt]copy_[24] gemm_small_matrix_kernel_?? gemmkernel_2x2 imatcopy_c?"
                " symm_[lu]copy_2 zgemm_beta zgemm_small_matrix_kernel_n? zgemmkernel_2x2 trmmkernel_2x2"
                " tr[ms]m_[lu][nt]copy_1 neg_tcopy_2 zhemm_ltcopy_1 zimatcopy_c[nt] zgemm_[nt]copy_1 laswp_ncopy_1"
            ),
            "kernel/arm": _c(
                "amax asum axpby axpy gemv_[nt] iamax imin nrm2 omatcopy_c? rot scal sum swap symv_[LU] zamax zasum"
                " zaxpby zaxpy zgemv_[nt] zomatcopy_c[nt] zrot zscal zswap"
            ),
        },
        headers={
            "common.h": _STANDARD
            + defines("DOUBLE NN FLOAT=double IFLOAT=double BLASLONG=long blasint=int CNAME=routine ZERO=0. ONE=1.")
            + "#define INV(a) (1. / (a))\n"
        },
        hints=(("offset", (constant(0), SIZE)),),
    ),
    Package(
        "opencore-amr",
        "Apache-2.0",
        {
            f"{_AMR}/amr_nb/common/src": _c(
                "az_lsp lsp_az pred_lt residu syn_filt weight_a reorder q_plsf_[35]", ".cpp"
            ),
            f"{_AMR}/amr_nb/dec/src": _c("agc post_pro preemph", ".cpp"),
            f"{_AMR}/amr_nb/enc/src": _c(
                "autocorr calc_cor convolve cor_h cor_h_x cor_h_x2 g_pitch hp_max inter_36 pitch_fr pre_proc set_sign"
                " c2_9pf c3_14pf c4_17pf s10_8pf",
                ".cpp",
            ),
            f"{_AMR}/amr_wb/dec/src": _c(
                "*pass* deemph* isp_az oversamp* pit_shrp pred_lt4 preemph* scale_signal syn_filt_32 wb_syn_filt"
                " weight_amrwb_lpc pvamrwb_math_op interpolate_isp agc2*",
                ".cpp",
            ),
        },
        (
            "oscl",
            f"{_AMR}/common/dec/include",
            *(f"{_AMR}/{name}" for name in ("amr_nb/common/include", "amr_wb/dec/include")),
        ),
        ("-std=gnu++14",),
        hints=_SPEECH,
    ),
    Package(
        "openh264",
        "BSD-2-Clause",
        {
            "codec/common/src": _c("deblocking_common mc sad_common intra_pred_common", ".cpp"),
            "codec/processing/src": _c(
                "denoise/* downsample/downsamplefuncs imagerotate/*funcs vaacalc/*funcs adaptivequantization/*", ".cpp"
            ),
            "codec/encoder/core/src": _c("encode_mb_aux decode_mb_aux sample svc_motion_estimate md", ".cpp"),
        },
        tuple(
            f"codec/{name}"
            for name in "api/wels common/inc processing/interface processing/src/common encoder/core/inc".split()
        ),
        hints=(("istridey", (linear(1, 64),)), ("istridex", constants(1)), ("ialpha|ibeta", constants(120))),
    ),
    Package(
        "openjpeg2",
        "BSD-2-Clause",
        {"src/lib/openjp2": _c("dwt mct invert")},
        ("src/lib/openjp2",),
        ("-U__SSE__", "-U__SSE2__"),
        headers={"opj_config.h": defines("OPJ_HAVE_STDINT_H OPJ_HAVE_INTTYPES_H"), "opj_config_private.h": ""},
        hints=(("cas", constants(0, 1)), ("cols|nb_elts_read", constants(8))),
    ),
    Package(
        "portaudio19",
        "MIT",
        {"src/common": "pa_converters.c"},
        ("include", "src/common"),
        companions={"*": ("src/common/pa_dither.c",)},
        hints=((".*stride", constants(1, 2)),),
    ),
    Package(
        "sphinxbase",
        "BSD-2-Clause",
        {
            "src/libsphinxbase": _c(
                "fe/fe_sigproc fe/fe_noise fe/yin feat/agc feat/cmn feat/cmn_live feat/feat feat/lda util/matrix"
            )
        },
        ("include", "include/sphinxbase"),
        headers={"sphinx_config.h": defines("HAVE_LONG_LONG SIZEOF_LONG_LONG=8 SIZEOF_LONG=8"), "config.h": ""},
    ),
    Package(
        "sundials",
        "BSD-3-Clause",
        {
            "src/sundials": _c("sundials_dense sundials_band sundials_iterative"),
            "src/nvector/serial": "nvector_serial.c",
            "src/sunmatrix": _c("dense/sunmatrix_dense band/sunmatrix_band sparse/sunmatrix_sparse"),
        },
        ("include", "src/sundials"),
        headers={
            "sundials/sundials_config.h": defines(
                "SUNDIALS_DOUBLE_PRECISION SUNDIALS_INT64_T SUNDIALS_INDEX_TYPE=int64_t"
            )
            + "#define SUNDIALS_EXPORT\n#define SUNDIALS_DEPRECATED_EXPORT\n#define SUNDIALS_DEPRECATED_EXPORT_MSG(m)\n"
        },
        casts={
            "content": "SUNMatrixContent_Dense SUNMatrixContent_Band SUNMatrixContent_Sparse N_VectorContent_Serial"
        },
        hints=(("m[ul]", constants(8)), ("s_?mu", constants(16)), ("nvec|nsum", constants(4))),
    ),
    Package(
        "vo-aacenc",
        "Apache-2.0",
        {
            "aacenc/src": _c(
                "band_nrg bit_cnt block_switch grp_data line_pe ms_stereo pre_echo_control quantize sf_estim spreading"
                " tns transform adj_thr"
            )
        },
        ("aacenc/inc", "aacenc/basic_op", "common/include"),
    ),
    Package(
        "vo-amrwbenc",
        "Apache-2.0",
        {
            "amrwbenc/src": _c(
                "autocorr az_isp c[24]t64fx convolve cor_h_x decim54 deemph g_pitch hp* isp_az lp_dec2 math_op p_med_ol"
                " pit_shrp pitch_f4 pred_lt4 preemph qpisf_2s residu scale syn_filt updt_tar weight_a wb_vad"
            )
        },
        ("amrwbenc/inc", "common/include"),
        hints=_SPEECH,
    ),
    Package(
        "wavpack",
        "BSD-3-Clause",
        {"src": _c("pack unpack extra[12] pack_dns pack_floats unpack_floats unpack_dsd common_utils")},
        ("include",),
        hints=(("term", constants(17, 18, 2, -1)), ("delta", constants(2)), ("dir", constants(1))),
    ),
)
PACKAGES = {package.name: package for package in _ALL}
