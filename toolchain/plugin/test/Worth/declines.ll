; A wavefront is scalar code. It may replace a row that needs its left neighbour, and not one that LLVM vectorises.
; RUN: %ccwrap -passes='ccwrap<jams loop=rows factor=4; finish>' %s -o %t | %reasons
; RUN: FileCheck %s --check-prefix=CODE < %t

target triple = "x86_64-unknown-linux-gnu"

; CHECK: ; from_above declines jams: it would make scalar code of a loop that LLVM vectorises
; CODE-LABEL: @from_above(
; CODE-NOT: {{^}}lanes
; CODE: store <4 x float>
; CODE-NOT: {{^}}lanes
define void @from_above(ptr %a) {
entry:
  br label %rows

rows:
  %i = phi i64 [ 0, %entry ], [ %i.next, %columns.end ]
  %below = add nuw nsw i64 %i, 1
  br label %columns

columns:
  %j = phi i64 [ 0, %rows ], [ %j.next, %columns ]
  %above.at = getelementptr inbounds [256 x float], ptr %a, i64 %i, i64 %j
  %above = load float, ptr %above.at
  %sum = fadd float %above, 1.0
  %own.at = getelementptr inbounds [256 x float], ptr %a, i64 %below, i64 %j
  store float %sum, ptr %own.at
  %j.next = add nuw nsw i64 %j, 1
  %j.done = icmp eq i64 %j.next, 256
  br i1 %j.done, label %columns.end, label %columns

columns.end:
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, 255
  br i1 %i.done, label %exit, label %rows

exit:
  ret void
}

; CODE-LABEL: @from_above_and_left(
; CODE: {{^}}lanes
define void @from_above_and_left(ptr %a) {
entry:
  br label %rows

rows:
  %i = phi i64 [ 0, %entry ], [ %i.next, %columns.end ]
  %below = add nuw nsw i64 %i, 1
  br label %columns

columns:
  %j = phi i64 [ 0, %rows ], [ %j.next, %columns ]
  %left = phi float [ 0.0, %rows ], [ %sum, %columns ]
  %above.at = getelementptr inbounds [256 x float], ptr %a, i64 %i, i64 %j
  %above = load float, ptr %above.at
  %sum = fadd float %above, %left
  %own.at = getelementptr inbounds [256 x float], ptr %a, i64 %below, i64 %j
  store float %sum, ptr %own.at
  %j.next = add nuw nsw i64 %j, 1
  %j.done = icmp eq i64 %j.next, 256
  br i1 %j.done, label %columns.end, label %columns

columns.end:
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, 255
  br i1 %i.done, label %exit, label %rows

exit:
  ret void
}
