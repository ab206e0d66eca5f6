; A jam or a tiling runs only where the nest has enough work, its inner count included. This one's body has 7
; instructions, so that takes 46 iterations.
; RUN: %ccwrap -passes='ccwrap<jams loop=rows factor=2>' %s | %decide | FileCheck %s -DMADE=lanes
; RUN: %if polly %{ %ccwrap -passes='ccwrap<nests loop=rows sizes=16>' %s | %decide | FileCheck %s -DMADE=polly.loop %}

target triple = "x86_64-unknown-linux-gnu"

define void @transpose(ptr %out, ptr %a, i64 %height, i64 %width) {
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
  %j.done = icmp eq i64 %j.next, %width
  br i1 %j.done, label %columns.end, label %columns

columns.end:
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %height
  br i1 %i.done, label %exit, label %rows

exit:
  ret void
}

; CHECK-LABEL: @too_little(
; CHECK-NOT: {{^}}[[MADE]]
define void @too_little() {
  call void @transpose(ptr inttoptr (i64 1048576 to ptr), ptr inttoptr (i64 4096 to ptr), i64 15, i64 3)
  ret void
}

; CHECK-LABEL: @many_rows(
; CHECK: {{^}}[[MADE]]
define void @many_rows() {
  call void @transpose(ptr inttoptr (i64 1048576 to ptr), ptr inttoptr (i64 4096 to ptr), i64 23, i64 2)
  ret void
}

; CHECK-LABEL: @long_rows(
; CHECK: {{^}}[[MADE]]
define void @long_rows() {
  call void @transpose(ptr inttoptr (i64 1048576 to ptr), ptr inttoptr (i64 4096 to ptr), i64 2, i64 23)
  ret void
}
