; With SSE4.1, LLVM's own `round` would follow the rounding mode. The wide copy makes it of exact steps.
; RUN: %ccwrap -passes='ccwrap<clone value=avx2>' %s | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: define internal float @rounds.avx2(
; CHECK-NOT: @llvm.round
; CHECK-COUNT-3: call float @llvm.trunc.f32
; CHECK: call float @llvm.copysign.f32
; CHECK-LABEL: define internal float @rounds.base(
; CHECK: call float @llvm.round.f32
define float @rounds(float %x) {
  %rounded = call float @llvm.round.f32(float %x)
  ret float %rounded
}
