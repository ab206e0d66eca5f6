; The code generator is told how often a loop is left.
; RUN: printf 'calls\todds=3\n' > %t
; RUN: %ccwrap -ccwrap-steps=%t -passes='default<O1>' %s | FileCheck %s

; CHECK: br i1 %i.done, label %exit, label %each, !prof [[ODDS:![0-9]+]]
; CHECK: [[ODDS]] = !{!"branch_weights", i32 3, i32 1}
define void @calls(ptr %callee, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  call void %callee()
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}
