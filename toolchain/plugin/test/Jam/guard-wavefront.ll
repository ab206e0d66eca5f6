; Each lane keeps one trip behind the lane of the row above. So a row must be long enough to start them all, and may
; not read ahead of that lane.
; RUN: %ccwrap -passes='ccwrap<jams loop=rows factor=4>' %s | %decide | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

define void @copy_down(ptr %a, i64 %ahead, i64 %width) "ccwrap.any-work" {
entry:
  br label %rows

rows:
  %i = phi i64 [ 0, %entry ], [ %i.next, %columns.end ]
  %below = add nuw nsw i64 %i, 1
  br label %columns

columns:
  %j = phi i64 [ 0, %rows ], [ %j.next, %columns ]
  %from = add nsw i64 %j, %ahead
  %a.at = getelementptr inbounds [64 x float], ptr %a, i64 %i, i64 %from
  %x = load float, ptr %a.at
  %a.at2 = getelementptr inbounds [64 x float], ptr %a, i64 %below, i64 %j
  store float %x, ptr %a.at2
  %j.next = add nuw nsw i64 %j, 1
  %j.done = icmp eq i64 %j.next, %width
  br i1 %j.done, label %columns.end, label %columns

columns.end:
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, 8
  br i1 %i.done, label %exit, label %rows

exit:
  ret void
}

; CHECK-LABEL: @straight_down(
; CHECK: {{^}}lanes
define void @straight_down() {
  call void @copy_down(ptr inttoptr (i64 4096 to ptr), i64 0, i64 16)
  ret void
}

; CHECK-LABEL: @reads_far_ahead(
; CHECK-NOT: {{^}}lanes
define void @reads_far_ahead() {
  call void @copy_down(ptr inttoptr (i64 4096 to ptr), i64 2, i64 16)
  ret void
}

; CHECK-LABEL: @just_long_enough(
; CHECK: {{^}}lanes
define void @just_long_enough() {
  call void @copy_down(ptr inttoptr (i64 4096 to ptr), i64 0, i64 4)
  ret void
}

; CHECK-LABEL: @too_short(
; CHECK-NOT: {{^}}lanes
define void @too_short() {
  call void @copy_down(ptr inttoptr (i64 4096 to ptr), i64 0, i64 3)
  ret void
}
