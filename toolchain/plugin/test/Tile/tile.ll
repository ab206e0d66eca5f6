; Polly tiles the nest that is named, with the sizes that are given, and leaves the other alone.
; REQUIRES: polly
; RUN: %ccwrap -passes='ccwrap<nests loop=rows sizes=16+8>' %s | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @transpose(
; CHECK: polly.loop_header
; CHECK-DAG: mul nsw i64 16, %polly.indvar
; CHECK-DAG: mul nsw i64 8, %polly.indvar
; CHECK-NOT: store float 1.0{{.*}}scevgep
define void @transpose(ptr noalias %out, ptr noalias %a, ptr noalias %ones) {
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
  br i1 %i.done, label %rows.end, label %rows

rows.end:
  br label %other

other:
  %k = phi i64 [ 0, %rows.end ], [ %k.next, %across.end ]
  br label %across

across:
  %l = phi i64 [ 0, %other ], [ %l.next, %across ]
  %ones.at = getelementptr inbounds [256 x float], ptr %ones, i64 %l, i64 %k
  store float 1.0, ptr %ones.at
  %l.next = add nuw nsw i64 %l, 1
  %l.done = icmp eq i64 %l.next, 256
  br i1 %l.done, label %across.end, label %across

across.end:
  %k.next = add nuw nsw i64 %k, 1
  %k.done = icmp eq i64 %k.next, 256
  br i1 %k.done, label %exit, label %other

exit:
  ret void
}
