; A select in a planned loop is marked, so that the code generator makes no branch of it. Other loops stay clang's.
; RUN: %ccwrap -passes='ccwrap<loops loop=planned unroll=2>' %s | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

; CHECK: %ours = select i1 %secret, i64 %i, i64 0, !unpredictable
; CHECK: %theirs = select i1 %secret, i64 %j, i64 0{{$}}
define void @two_loops(ptr %a, i1 %secret, i64 %n) {
entry:
  br label %planned

planned:
  %i = phi i64 [ 0, %entry ], [ %i.next, %planned ]
  %ours = select i1 %secret, i64 %i, i64 0
  %a.at = getelementptr inbounds i64, ptr %a, i64 %i
  store i64 %ours, ptr %a.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %planned.end, label %planned

planned.end:
  br label %other

other:
  %j = phi i64 [ 0, %planned.end ], [ %j.next, %other ]
  %theirs = select i1 %secret, i64 %j, i64 0
  %a.at2 = getelementptr inbounds i64, ptr %a, i64 %j
  store i64 %theirs, ptr %a.at2
  %j.next = add nuw nsw i64 %j, 1
  %j.done = icmp eq i64 %j.next, %n
  br i1 %j.done, label %exit, label %other

exit:
  ret void
}
