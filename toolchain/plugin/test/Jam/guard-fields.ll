; A bound in memory is read once, if no store of the loop can reach it.
; RUN: %ccwrap -passes='ccwrap<jams loop=each factor=4 vector>' %s | %decide | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

define void @clear(ptr %a, ptr %size) {
entry:
  store i64 16, ptr %size
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %a.at = getelementptr inbounds i64, ptr %a, i64 %i
  store i64 0, ptr %a.at
  %n = load i64, ptr %size
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; CHECK-LABEL: @just_after_the_array(
; CHECK: {{^}}lanes
define void @just_after_the_array() {
  call void @clear(ptr inttoptr (i64 4096 to ptr), ptr inttoptr (i64 4224 to ptr))
  ret void
}

; CHECK-LABEL: @in_its_last_element(
; CHECK-NOT: {{^}}lanes
define void @in_its_last_element() {
  call void @clear(ptr inttoptr (i64 4096 to ptr), ptr inttoptr (i64 4216 to ptr))
  ret void
}

; CHECK-LABEL: @just_before_the_array(
; CHECK: {{^}}lanes
define void @just_before_the_array() {
  call void @clear(ptr inttoptr (i64 4096 to ptr), ptr inttoptr (i64 4088 to ptr))
  ret void
}
