; The vectoriser follows a width, except where it would take that as leave to reorder a float sum.
; RUN: %ccwrap -passes='ccwrap<loops loop=each width=16; finish>' %s | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @integers(
; CHECK: add <16 x i32>
define i32 @integers(ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %sum = phi i32 [ 0, %entry ], [ %sum.next, %each ]
  %a.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %a.at
  %sum.next = add i32 %sum, %x
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret i32 %sum.next
}

; CHECK-LABEL: @floats(
; CHECK-NOT: x float>
; CHECK: ret float
define float @floats(ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %sum = phi float [ 0.0, %entry ], [ %sum.next, %each ]
  %a.at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %a.at
  %sum.next = fadd float %sum, %x
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret float %sum.next
}
