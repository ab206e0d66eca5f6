; The check computes a quotient that the loop may never compute, so it divides by 1 in place of 0.
; RUN: %ccwrap -passes='ccwrap<jams loop=each factor=4 vector>' %s | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

; CHECK: [[D:%[0-9]+]] = freeze i64 %d
; CHECK: [[SAFE:%[0-9]+]] = call i64 @llvm.umax.i64(i64 [[D]], i64 1)
; CHECK-NEXT: udiv i64 {{%[0-9]+}}, [[SAFE]]
; CHECK: {{^}}each:
; CHECK: {{^}}lanes:
define void @copy(ptr %out, ptr %a, i64 %n, i64 %d) {
entry:
  %skips = icmp eq i64 %d, 0
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  br i1 %skips, label %latch, label %copies

copies:
  %share = udiv i64 %n, %d
  %from = add nuw nsw i64 %i, %share
  %a.at = getelementptr inbounds float, ptr %a, i64 %from
  %x = load float, ptr %a.at
  %out.at = getelementptr inbounds float, ptr %out, i64 %i
  store float %x, ptr %out.at
  br label %latch

latch:
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}
