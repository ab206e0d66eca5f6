; The library is called only for what does not fit, and always where the user has asked for that.
; RUN: %ccwrap -passes='ccwrap<convert>' %s | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

declare i64 @lrintf(float)

; CHECK: ; own declines convert: it calls no lrint or lround
; CHECK-LABEL: @nearest(
; CHECK: [[QUICK:%.*]] = call i64 @llvm.x86.sse.cvtss2si64(
; CHECK: icmp eq i64 [[QUICK]], -9223372036854775808
; CHECK: [[SLOW:%.*]] = call i64 @lrintf(float %x)
; CHECK: phi i64 [ [[SLOW]], {{.*}} ], [ [[QUICK]],
define i64 @nearest(float %x) "target-features"="+sse,+sse2" {
  %whole = call i64 @lrintf(float %x)
  ret i64 %whole
}

define i64 @own(float %x) "target-features"="+sse,+sse2" "no-builtin-lrintf" {
  %whole = call i64 @lrintf(float %x)
  ret i64 %whole
}
