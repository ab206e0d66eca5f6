; An iteration waits for only one addition of the last.
; RUN: %ccwrap -passes='ccwrap<reassociate>' %s | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

; CHECK: [[TWO:%[0-9]+]] = fsub reassoc nsz float %x, %y
; CHECK-NEXT: [[THREE:%[0-9]+]] = fadd reassoc nsz float [[TWO]], %z
; CHECK-NEXT: fadd reassoc nsz float %sum, [[THREE]]
define float @three_terms(float %x, float %y, float %z, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %sum = phi float [ 0.0, %entry ], [ %third, %each ]
  %first = fadd float %sum, %x
  %second = fsub float %first, %y
  %third = fadd float %second, %z
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret float %third
}
