; Vector lanes follow -fno-vectorize.
; RUN: %ccwrap -vectorize-loops=false -passes='ccwrap<finish>' %s -o %t.plain
; RUN: %ccwrap -vectorize-loops=false -passes='ccwrap<jams loop=each factor=4 vector; finish>' %s -o %t | %reasons
; RUN: %unchanged-from-plain

target triple = "x86_64-unknown-linux-gnu"

; CHECK: ; fills declines jams: your flags turn vectorising off
define void @fills(ptr %a, i64 %n) {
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
