; Polly would read `n & 0xffff` as `n`, so it is shown the bound as a plain number.
; REQUIRES: polly
; RUN: %ccwrap -passes='ccwrap<nests loop=rows sizes=16>' %s | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

; CHECK: [[BOUND:%[0-9]+]] = freeze i64 %height
; CHECK: icmp eq i64 %i.next, [[BOUND]]
; CHECK: polly.loop_header
define void @transpose(ptr noalias %out, ptr noalias %a, i64 %n) {
entry:
  %height = and i64 %n, 65535
  br label %rows

rows:
  %i = phi i64 [ 0, %entry ], [ %i.next, %columns.end ]
  br label %columns

columns:
  %j = phi i64 [ 0, %rows ], [ %j.next, %columns ]
  %a.at = getelementptr inbounds [65536 x float], ptr %a, i64 %j, i64 %i
  %x = load float, ptr %a.at
  %out.at = getelementptr inbounds [256 x float], ptr %out, i64 %i, i64 %j
  store float %x, ptr %out.at
  %j.next = add nuw nsw i64 %j, 1
  %j.done = icmp eq i64 %j.next, 256
  br i1 %j.done, label %columns.end, label %columns

columns.end:
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %height
  br i1 %i.done, label %exit, label %rows

exit:
  ret void
}
