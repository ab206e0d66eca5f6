; The checks' arithmetic is in 64 bits.
; RUN: %ccwrap -passes='ccwrap<jams loop=each factor=4 vector>' %s -o %t | %reasons
; RUN: %unchanged

target triple = "i686-unknown-linux-gnu"

; CHECK: ; fills declines jams: the target's pointers are not 64 bits wide
define void @fills(ptr %a, i64 %n) {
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
