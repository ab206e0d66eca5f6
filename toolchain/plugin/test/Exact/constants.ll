; A plan that makes an operand constant must not fold what clang leaves to run time.
; RUN: %ccwrap -passes='ccwrap<passes value=sroa+instsimplify>' %s | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @intrinsic(
; CHECK-NEXT: call double @llvm.sin.f64(double 1.0
define double @intrinsic() "ccwrap.any-work" "ccwrap.no-gate" {
  %slot = alloca double
  store double 1.0, ptr %slot
  %x = load double, ptr %slot
  %sine = call double @llvm.sin.f64(double %x)
  ret double %sine
}

; CHECK-LABEL: @library(
; CHECK-NEXT: call double @cos(double 1.0
define double @library() "ccwrap.any-work" "ccwrap.no-gate" {
  %slot = alloca double
  store double 1.0, ptr %slot
  %x = load double, ptr %slot
  %cosine = call double @cos(double %x)
  ret double %cosine
}

; CHECK-LABEL: @rounded(
; CHECK: [[THREE:%[0-9]+]] = call double @llvm.arithmetic.fence.f64(double 3.0
; CHECK: fdiv double 1.000000e+00, [[THREE]]
define double @rounded() "ccwrap.any-work" "ccwrap.no-gate" {
  %slot = alloca double
  store double 1.0, ptr %slot
  %x = load double, ptr %slot
  %third = fdiv double %x, 3.0
  ret double %third
}

; CHECK-LABEL: @exact(
; CHECK-NEXT: ret double 2.5{{0*}}e-01
define double @exact() "ccwrap.any-work" "ccwrap.no-gate" {
  %slot = alloca double
  store double 1.0, ptr %slot
  %x = load double, ptr %slot
  %quarter = fdiv double %x, 4.0
  ret double %quarter
}

declare double @cos(double) nounwind willreturn
