; Lanes need enough trips to fill them, and few enough that the check's own arithmetic cannot overflow.
; RUN: %ccwrap -passes='ccwrap<jams loop=each factor=4 vector>' %s | %decide | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

define void @fill(ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %a.at = getelementptr inbounds float, ptr %a, i64 %i
  store float 0.0, ptr %a.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; CHECK-LABEL: @too_few(
; CHECK-NOT: {{^}}lanes
define void @too_few() {
  call void @fill(ptr inttoptr (i64 4096 to ptr), i64 3)
  ret void
}

; CHECK-LABEL: @just_enough(
; CHECK: {{^}}lanes
define void @just_enough() {
  call void @fill(ptr inttoptr (i64 4096 to ptr), i64 4)
  ret void
}

; CHECK-LABEL: @the_most(
; CHECK: {{^}}lanes
define void @the_most() {
  call void @fill(ptr inttoptr (i64 4096 to ptr), i64 268435456)
  ret void
}

; CHECK-LABEL: @too_many(
; CHECK-NOT: {{^}}lanes
define void @too_many() {
  call void @fill(ptr inttoptr (i64 4096 to ptr), i64 268435457)
  ret void
}
