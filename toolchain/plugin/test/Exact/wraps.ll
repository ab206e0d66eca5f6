; A subscript that wraps keeps its loop from the vectoriser, which may overlook that.
; REQUIRES: vectorises-past-wraps
; RUN: %ccwrap -passes='ccwrap<loops loop=each width=4; finish>' %s | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @ring(
; CHECK-NOT: x i32>
; CHECK: ret void
define void @ring(ptr noalias %out, ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %slot = and i64 %i, 15
  %a.at = getelementptr inbounds i32, ptr %a, i64 %slot
  %x = load i32, ptr %a.at
  %out.at = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %x, ptr %out.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; CHECK-LABEL: @line(
; CHECK: load <4 x i32>
define void @line(ptr noalias %out, ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %a.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %a.at
  %out.at = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %x, ptr %out.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}
