; A parallel loop is cut into strips, for the vectoriser.
; REQUIRES: polly
; RUN: %ccwrap -passes='ccwrap<nests loop=rows sizes=32 strip=4>' %s | FileCheck %s
; RUN: %ccwrap -passes='ccwrap<nests loop=rows sizes=32>' %s | FileCheck %s --check-prefix=WHOLE

target triple = "x86_64-unknown-linux-gnu"

; CHECK: mul nsw i64 4, %polly.indvar
; WHOLE-NOT: mul nsw i64 4, %polly.indvar
; WHOLE: mul nsw i64 32, %polly.indvar
; WHOLE-NOT: mul nsw i64 4, %polly.indvar
define void @transpose(ptr noalias %out, ptr noalias %a) {
entry:
  br label %rows

rows:
  %i = phi i64 [ 0, %entry ], [ %i.next, %columns.end ]
  br label %columns

columns:
  %j = phi i64 [ 0, %rows ], [ %j.next, %columns ]
  %a.at = getelementptr inbounds [256 x float], ptr %a, i64 %j, i64 %i
  %x = load float, ptr %a.at
  %out.at = getelementptr inbounds [256 x float], ptr %out, i64 %i, i64 %j
  store float %x, ptr %out.at
  %j.next = add nuw nsw i64 %j, 1
  %j.done = icmp eq i64 %j.next, 256
  br i1 %j.done, label %columns.end, label %columns

columns.end:
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, 256
  br i1 %i.done, label %exit, label %rows

exit:
  ret void
}
