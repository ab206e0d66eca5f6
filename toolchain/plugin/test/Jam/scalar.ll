; Two rows share one inner loop and its load of the weight. Each keeps a sum of its own, in its own order.
; RUN: %ccwrap -passes='ccwrap<jams loop=rows factor=2>' %s | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @weighted_rows(
; CHECK: {{^}}rows:
; CHECK: {{^}}lanes:
; CHECK: [[SUM0:%[0-9]+]] = phi float [ 0.000000e+00,
; CHECK-NEXT: [[SUM1:%[0-9]+]] = phi float [ 0.000000e+00,
; CHECK: getelementptr inbounds float, ptr %weights
; CHECK-NEXT: [[WEIGHT:%[0-9]+]] = load float
; CHECK: [[TERM0:%[0-9]+]] = fmul float {{%[0-9]+}}, [[WEIGHT]]
; CHECK-NEXT: [[NEXT0:%[0-9]+]] = fadd float [[SUM0]], [[TERM0]]
; CHECK-NOT: ptr %weights
; CHECK: [[TERM1:%[0-9]+]] = fmul float {{%[0-9]+}}, [[WEIGHT]]
; CHECK-NEXT: [[NEXT1:%[0-9]+]] = fadd float [[SUM1]], [[TERM1]]
; CHECK-COUNT-2: store float
define void @weighted_rows(ptr noalias %out, ptr %a, ptr %weights, i64 %n) {
entry:
  br label %rows

rows:
  %i = phi i64 [ 0, %entry ], [ %i.next, %columns.end ]
  br label %columns

columns:
  %j = phi i64 [ 0, %rows ], [ %j.next, %columns ]
  %sum = phi float [ 0.0, %rows ], [ %sum.next, %columns ]
  %weights.at = getelementptr inbounds float, ptr %weights, i64 %j
  %weight = load float, ptr %weights.at
  %a.at = getelementptr inbounds [64 x float], ptr %a, i64 %i, i64 %j
  %x = load float, ptr %a.at
  %term = fmul float %x, %weight
  %sum.next = fadd float %sum, %term
  %j.next = add nuw nsw i64 %j, 1
  %j.done = icmp eq i64 %j.next, 64
  br i1 %j.done, label %columns.end, label %columns

columns.end:
  %out.at = getelementptr inbounds float, ptr %out, i64 %i
  store float %sum.next, ptr %out.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %rows

exit:
  ret void
}
