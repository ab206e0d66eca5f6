; Few trips go to a copy that is not unrolled, before any check for overlap is made.
; RUN: %ccwrap -passes='ccwrap<least loop=each value=8; separate loop=each; loops loop=each unroll=4>' %s \
; RUN:   | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

; CHECK: [[FEW:%.*]] = icmp ult i64 %{{.*}}, 7
; CHECK-NEXT: br i1 [[FEW]], label %short,
; CHECK: br i1 %found.conflict
; CHECK: {{^}}short:
; CHECK-NOT: !alias.scope
; CHECK: br i1 {{.*}} !llvm.loop [[SHORT:![0-9]+]]
; CHECK: !{!"llvm.loop.unroll.count", i32 4}
; CHECK: [[SHORT]] = distinct !{[[SHORT]], [[ROLLED:![0-9]+]]}
; CHECK: [[ROLLED]] = !{!"llvm.loop.unroll.disable"}
define void @copy(ptr %out, ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %a.at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %a.at
  %out.at = getelementptr inbounds float, ptr %out, i64 %i
  store float %x, ptr %out.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}
