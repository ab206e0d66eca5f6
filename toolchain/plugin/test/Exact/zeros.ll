; On x86 a tie in fmax goes to a literal zero, and a comparison says so.
; RUN: %ccwrap -passes='ccwrap<passes value=instsimplify>' %s | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

; CHECK: [[ABOVE:%[0-9]+]] = fcmp ogt float %x, 0.0
; CHECK-NEXT: select i1 [[ABOVE]], float %x, float 0.0
define float @at_least_zero(float %x) {
  %most = call float @llvm.maxnum.f32(float %x, float 0.0)
  ret float %most
}
