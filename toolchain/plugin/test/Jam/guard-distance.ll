; Within one array, a store must not reach what a later lane of the same vector loads.
; RUN: %ccwrap -passes='ccwrap<jams loop=each factor=4 vector>' %s | %decide | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

define void @moves(ptr %a, i64 %by, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %a.at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %a.at
  %to = add nsw i64 %i, %by
  %a.at2 = getelementptr inbounds float, ptr %a, i64 %to
  store float %x, ptr %a.at2
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; CHECK-LABEL: @down(
; CHECK: {{^}}lanes
define void @down() {
  call void @moves(ptr inttoptr (i64 4096 to ptr), i64 -1, i64 16)
  ret void
}

; CHECK-LABEL: @in_place(
; CHECK: {{^}}lanes
define void @in_place() {
  call void @moves(ptr inttoptr (i64 4096 to ptr), i64 0, i64 16)
  ret void
}

; CHECK-LABEL: @up_by_one(
; CHECK-NOT: {{^}}lanes
define void @up_by_one() {
  call void @moves(ptr inttoptr (i64 4096 to ptr), i64 1, i64 16)
  ret void
}

; CHECK-LABEL: @up_by_three(
; CHECK-NOT: {{^}}lanes
define void @up_by_three() {
  call void @moves(ptr inttoptr (i64 4096 to ptr), i64 3, i64 16)
  ret void
}

; CHECK-LABEL: @up_by_four(
; CHECK: {{^}}lanes
define void @up_by_four() {
  call void @moves(ptr inttoptr (i64 4096 to ptr), i64 4, i64 16)
  ret void
}
