; A loop that the user has aligned stays as it is.
; RUN: %ccwrap -passes='ccwrap<align_loops value=32>' %s | FileCheck %s --implicit-check-not=declines

; CHECK: label %plain, !llvm.loop [[PLAIN:![0-9]+]]
; CHECK: label %own, !llvm.loop [[OWN:![0-9]+]]
; CHECK: [[PLAIN]] = distinct !{[[PLAIN]], [[OURS:![0-9]+]]}
; CHECK: [[OURS]] = !{!"llvm.loop.align", i32 32}
; CHECK: [[OWN]] = distinct !{[[OWN]], [[THEIRS:![0-9]+]]}
; CHECK: [[THEIRS]] = !{!"llvm.loop.align", i32 64}
define void @two_loops(i64 %n) {
entry:
  br label %plain

plain:
  %i = phi i64 [ 0, %entry ], [ %i.next, %plain ]
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %plain.end, label %plain

plain.end:
  br label %own

own:
  %j = phi i64 [ 0, %plain.end ], [ %j.next, %own ]
  %j.next = add nuw nsw i64 %j, 1
  %j.done = icmp eq i64 %j.next, %n
  br i1 %j.done, label %exit, label %own, !llvm.loop !0

exit:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.align", i32 64}
