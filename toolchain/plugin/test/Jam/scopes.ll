; Later passes are told what the check has proved.
; RUN: %ccwrap -passes='ccwrap<jams loop=each factor=4 vector>' %s | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

; CHECK-COUNT-2: call void @llvm.experimental.noalias.scope.decl
; CHECK: {{^}}lanes:
; CHECK: load <4 x float>, {{.*}} !alias.scope [[SOURCE:![0-9]+]], !noalias [[TARGET:![0-9]+]]
; CHECK: store <4 x float> {{.*}} !alias.scope [[TARGET]], !noalias [[SOURCE]]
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
