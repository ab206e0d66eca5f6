; A part that is declined leaves no trace, and the rest of the plan is carried out.
; RUN: %ccwrap -passes='ccwrap<jams loop=each factor=4 vector; loops loop=each unroll=2>' %s -o %t | %reasons
; RUN: %ccwrap -passes='ccwrap<loops loop=each unroll=2>' %s -o %t.plain
; RUN: %unchanged-from-plain
; RUN: FileCheck %s --check-prefix=HINT < %t

target triple = "x86_64-unknown-linux-gnu"

; CHECK: ; scatters declines jams: an access's range is not known when the loop starts
; HINT: !{!"llvm.loop.unroll.count", i32 2}
define void @scatters(ptr %a, ptr %places, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %places.at = getelementptr inbounds i64, ptr %places, i64 %i
  %place = load i64, ptr %places.at
  %a.at = getelementptr inbounds float, ptr %a, i64 %place
  store float 0.0, ptr %a.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}
