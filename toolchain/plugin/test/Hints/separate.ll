; The copy in which the arrays are apart has scopes of its own, and it alone keeps the hint.
; RUN: %ccwrap -passes='ccwrap<separate loop=each; loops loop=each unroll=4>' %s \
; RUN:   | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

; CHECK: br i1 %found.conflict, label %each.ph.lver.orig, label %each.ph
; CHECK: {{^}}each.lver.orig:
; CHECK-NOT: !alias.scope
; CHECK: label %each.lver.orig, !llvm.loop [[BARE:![0-9]+]]
; CHECK: call void @llvm.experimental.noalias.scope.decl
; CHECK: {{^}}each:
; CHECK: load float, {{.*}} !alias.scope [[SOURCE:![0-9]+]]
; CHECK: store float {{.*}} !noalias [[SOURCE]]
; CHECK: label %each, !llvm.loop
; CHECK: [[BARE]] = distinct !{[[BARE]]}
; CHECK: !{!"llvm.loop.unroll.count", i32 4}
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
