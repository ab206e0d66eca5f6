; An innermost loop makes its checks only from 4 trips on, even where its lanes would need fewer.
; RUN: %ccwrap -passes='ccwrap<jams loop=each factor=2 vector>' %s | %decide | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

define void @fill(ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %a.at = getelementptr inbounds double, ptr %a, i64 %i
  store double 1.0, ptr %a.at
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

; CHECK-LABEL: @enough(
; CHECK: {{^}}lanes
define void @enough() {
  call void @fill(ptr inttoptr (i64 4096 to ptr), i64 4)
  ret void
}
