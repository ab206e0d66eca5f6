; A planned function that computes in floating point runs clang's code in any mode but the default.
; RUN: %ccwrap -passes='ccwrap<clone value=avx2>' %s | FileCheck %s --check-prefix=WIDE
; RUN: %ccwrap -passes='ccwrap<passes value=instsimplify in=scale>' %s | FileCheck %s --check-prefix=NARROW

target triple = "x86_64-unknown-linux-gnu"

; WIDE-LABEL: define internal float @scale.avx2(
; WIDE-NOT: stmxcsr
; WIDE: @llvm.nearbyint.v4f32
; WIDE: musttail call float @scale.base(float %x, float %y)
; NARROW-LABEL: define float @scale(
; NARROW: stmxcsr
; NARROW: musttail call float @scale.plain(float %x, float %y)
; NARROW: define internal float @scale.plain(
define float @scale(float %x, float %y) {
  %product = fmul float %x, %y
  ret float %product
}

; WIDE-LABEL: define internal <4 x i32> @compare.avx2(
; WIDE: [[MODE:%.+]] = call i32 asm "stmxcsr
; WIDE-NEXT: [[BITS:%.+]] = and i32 [[MODE]], 32640
; WIDE-NEXT: icmp eq i32 [[BITS]], 8064
define <4 x i32> @compare(<4 x float> %x, <4 x float> %y) {
  %less = fcmp olt <4 x float> %x, %y
  %lanes = sext <4 x i1> %less to <4 x i32>
  ret <4 x i32> %lanes
}

; WIDE-LABEL: define internal <4 x float> @least.avx2(
; WIDE-NOT: stmxcsr
; WIDE: @llvm.nearbyint.v4f32
define <4 x float> @least(<4 x float> %x, <4 x float> %y) {
  %less = fcmp olt <4 x float> %x, %y
  %least = select <4 x i1> %less, <4 x float> %x, <4 x float> %y
  ret <4 x float> %least
}

; Clang's own code has the same idle lanes.
; WIDE-LABEL: define internal <2 x float> @half_full.avx2(
; WIDE-NOT: stmxcsr
; WIDE: @llvm.nearbyint.v4f32
define <2 x float> @half_full(<2 x float> %x, <2 x float> %y) {
  %product = fmul <2 x float> %x, %y
  ret <2 x float> %product
}

; WIDE-LABEL: define internal i32 @integers.avx2(
; WIDE-NEXT: mul i32
define i32 @integers(i32 %x) {
  %square = mul i32 %x, %x
  ret i32 %square
}
