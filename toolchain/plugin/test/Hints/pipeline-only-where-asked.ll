; A pipeliner that is on only for a hint's sake leaves all other loops alone.
; RUN: %ccwrap -passes='ccwrap<loops loop=asked ii=2; pipeline_only_where_asked>' %s \
; RUN:   | FileCheck %s --implicit-check-not=declines

; CHECK: label %asked, !llvm.loop [[ASKED:![0-9]+]]
; CHECK: label %other, !llvm.loop [[OTHER:![0-9]+]]
; CHECK: [[ASKED]] = distinct
; CHECK-NOT: pipeline.disable
; CHECK: !{!"llvm.loop.pipeline.initiationinterval", i32 2}
; CHECK-NOT: pipeline.disable
; CHECK: [[OTHER]] = distinct !{[[OTHER]], {{.*}}[[OFF:![0-9]+]]}
; CHECK: [[OFF]] = !{!"llvm.loop.pipeline.disable", i1 true}
define void @two_loops(i64 %n) {
entry:
  br label %asked

asked:
  %i = phi i64 [ 0, %entry ], [ %i.next, %asked ]
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %asked.end, label %asked

asked.end:
  br label %other

other:
  %j = phi i64 [ 0, %asked.end ], [ %j.next, %other ]
  %j.next = add nuw nsw i64 %j, 1
  %j.done = icmp eq i64 %j.next, %n
  br i1 %j.done, label %exit, label %other

exit:
  ret void
}
