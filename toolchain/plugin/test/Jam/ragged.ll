; In a triangle, lanes make the fewest of their trips together.
; RUN: %ccwrap -passes='ccwrap<jams loop=rows factor=2>' %s | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

; CHECK: {{^}}lanes:
; CHECK: [[FEWEST:%[0-9]+]] = call i64 @llvm.umin.i64
; CHECK: [[LEFT:%[0-9]+]] = phi i64 [ [[FEWEST]],
; CHECK-COUNT-2: store float
; CHECK: icmp ne i64 [[LEFT]], 0
define void @triangle(ptr %a, i64 %n) {
entry:
  br label %rows

rows:
  %i = phi i64 [ 1, %entry ], [ %i.next, %columns.end ]
  br label %columns

columns:
  %j = phi i64 [ 0, %rows ], [ %j.next, %columns ]
  %a.at = getelementptr inbounds [64 x float], ptr %a, i64 %i, i64 %j
  store float 0.0, ptr %a.at
  %j.next = add nuw nsw i64 %j, 1
  %j.done = icmp eq i64 %j.next, %i
  br i1 %j.done, label %columns.end, label %columns

columns.end:
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %rows

exit:
  ret void
}
