; Only the additions of a running sum get leave to be reordered.
; RUN: %ccwrap -passes='ccwrap<reassociate>' %s | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @squares(
; CHECK: %shifted = fadd float %x, 1.0
; CHECK-NEXT: [[SQUARE:%[0-9]+]] = fmul float %shifted, %shifted
; CHECK-NEXT: fadd reassoc nsz float [[SQUARE]], %sum
define float @squares(ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %sum = phi float [ 0.0, %entry ], [ %sum.next, %each ]
  %a.at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %a.at
  %shifted = fadd float %x, 1.0
  %sum.next = call float @llvm.fmuladd.f32(float %shifted, float %shifted, float %sum)
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret float %sum.next
}

; CHECK-LABEL: @positives(
; CHECK: [[TERM:%[0-9]+]] = select i1 %positive, float %x, float -0.0
; CHECK-NEXT: fadd reassoc nsz float %sum, [[TERM]]
define float @positives(ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %sum = phi float [ 0.0, %entry ], [ %sum.next, %each ]
  %a.at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %a.at
  %positive = fcmp ogt float %x, 0.0
  %more = fadd float %sum, %x
  %sum.next = select i1 %positive, float %more, float %sum
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret float %sum.next
}
