; An option holds only while passes work on its function, and the command's own setting wins.
; RUN: printf 'chosen\tset=force-vector-width=16\n' > %t
; RUN: %ccwrap -ccwrap-steps=%t -passes='default<O2>' %s | FileCheck %s
; RUN: %ccwrap -ccwrap-steps=%t -passes='default<O2>' -force-vector-width=2 %s | FileCheck %s --check-prefix=COMMAND

target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @chosen(
; CHECK: store <16 x float>
; COMMAND-LABEL: @chosen(
; COMMAND: store <2 x float>
; COMMAND-LABEL: @other(
define void @chosen(ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %a.at = getelementptr inbounds float, ptr %a, i64 %i
  store float 1.0, ptr %a.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; CHECK-LABEL: @other(
; CHECK: store <4 x float>
define void @other(ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %a.at = getelementptr inbounds float, ptr %a, i64 %i
  store float 1.0, ptr %a.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}
