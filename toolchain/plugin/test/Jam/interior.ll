; Away from the edge the clamp does nothing, so lanes load their neighbours as one vector.
; RUN: %ccwrap -passes='ccwrap<jams loop=each factor=4 vector>' %s | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

; CHECK: {{^}}each:
; CHECK: call i64 @llvm.smax.i64
; CHECK: {{^}}lanes:
; CHECK: load <4 x float>
; CHECK: store <4 x float>
define void @clamped(ptr noalias %out, ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %left = add nsw i64 %i, -2
  %inside = call i64 @llvm.smax.i64(i64 %left, i64 0)
  %a.at = getelementptr inbounds float, ptr %a, i64 %inside
  %x = load float, ptr %a.at
  %out.at = getelementptr inbounds float, ptr %out, i64 %i
  store float %x, ptr %out.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}
