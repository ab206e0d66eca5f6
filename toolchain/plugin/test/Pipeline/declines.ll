; These stop a part before its transformation is asked.
; RUN: %ccwrap -passes='ccwrap<loops loop=each unroll=2>' %s -o %t | %reasons
; RUN: %unchanged

target triple = "x86_64-unknown-linux-gnu"

@label = global ptr blockaddress(@shows_label, %exit)

; CHECK: ; inline_only declines loops: its real definition is in another file
define available_externally void @inline_only(i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; CHECK: ; shows_label declines loops: other code uses the addresses of its labels
define void @shows_label(i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; CHECK: ; straight declines loops: the loop is gone
define void @straight() {
entry:
  br label %each

each:
  ret void
}
