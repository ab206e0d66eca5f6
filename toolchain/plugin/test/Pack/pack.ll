; Where the arrays lie apart, the loads go first and LLVM packs the work. The distance is tested ahead of the loop.
; RUN: %ccwrap -passes='ccwrap<pack; finish>' %s | FileCheck %s --implicit-check-not=declines

target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; CHECK: ; alone declines pack: no check for overlap would let LLVM pack enough of its stores into vectors
; CHECK-LABEL: @pairs(
; CHECK: icmp ult i64 {{.*}}, -31
; CHECK: apart:
; CHECK: fdiv <2 x double>
; CHECK: store <2 x double>
; CHECK: in.order:
; CHECK: store double
; CHECK: load double
; CHECK: store double
define void @pairs(ptr %y, ptr %x, i64 %n) "ccwrap.any-work" "ccwrap.no-gate" {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %x0.at = getelementptr inbounds [2 x double], ptr %x, i64 %i
  %y0.at = getelementptr inbounds [2 x double], ptr %y, i64 %i
  %x0 = load double, ptr %x0.at
  %y0 = fdiv double %x0, 3.0
  store double %y0, ptr %y0.at
  %x1.at = getelementptr inbounds i8, ptr %x0.at, i64 8
  %y1.at = getelementptr inbounds i8, ptr %y0.at, i64 8
  %x1 = load double, ptr %x1.at
  %y1 = fdiv double %x1, 3.0
  store double %y1, ptr %y1.at
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop

exit:
  ret void
}

; The second address is read after the first store, so no check can come before both.
define void @alone(ptr %y, ptr %x) "ccwrap.any-work" "ccwrap.no-gate" {
  store i64 1, ptr %y
  %other = load ptr, ptr %x
  %value = load i64, ptr %other
  %next = getelementptr inbounds i8, ptr %y, i64 8
  store i64 %value, ptr %next
  ret void
}
