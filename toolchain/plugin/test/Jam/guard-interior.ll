; The interior is where the test holds. If that is too short for the lanes, none run.
; RUN: %ccwrap -passes='ccwrap<jams loop=each factor=4 vector>' %s | %decide | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

define void @fill_from(ptr %a, i64 %first) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %inside = icmp sge i64 %i, %first
  br i1 %inside, label %fills, label %latch

fills:
  %a.at = getelementptr inbounds float, ptr %a, i64 %i
  store float 0.0, ptr %a.at
  br label %latch

latch:
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, 16
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; CHECK-LABEL: @four_before_the_last(
; CHECK: {{^}}lanes
define void @four_before_the_last() {
  call void @fill_from(ptr inttoptr (i64 4096 to ptr), i64 11)
  ret void
}

; CHECK-LABEL: @three_before_the_last(
; CHECK-NOT: {{^}}lanes
define void @three_before_the_last() {
  call void @fill_from(ptr inttoptr (i64 4096 to ptr), i64 12)
  ret void
}
