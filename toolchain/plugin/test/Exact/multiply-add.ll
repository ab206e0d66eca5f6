; A multiply-add is written out as the processor will do it, so that no pass can fold it in the other way.
; RUN: %ccwrap -passes='ccwrap<passes value=instsimplify>' %s | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @without_fma(
; CHECK-NEXT: [[PRODUCT:%[0-9]+]] = fmul float %x, %y
; CHECK-NEXT: fadd float [[PRODUCT]], %z
define float @without_fma(float %x, float %y, float %z) "ccwrap.any-work" "ccwrap.no-gate" {
  %sum = call float @llvm.fmuladd.f32(float %x, float %y, float %z)
  ret float %sum
}

; CHECK-LABEL: @with_fma(
; CHECK-NEXT: call float @llvm.fma.f32(float %x, float %y, float %z)
define float @with_fma(float %x, float %y, float %z) "target-features"="+fma" "ccwrap.any-work" "ccwrap.no-gate" {
  %sum = call float @llvm.fmuladd.f32(float %x, float %y, float %z)
  ret float %sum
}
