; Two floats fill half a register. The other half repeats one of them, and so cannot trap where they do not.
; RUN: %ccwrap -passes='ccwrap<jams loop=each factor=2 vector>' %s | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

; CHECK: [[FULL:%[0-9]+]] = shufflevector <2 x float> {{.*}} <i32 0, i32 1, i32 0, i32 0>
; CHECK-NEXT: [[KEPT:%[0-9]+]] = call <4 x float> @llvm.arithmetic.fence.v4f32(<4 x float> [[FULL]])
; CHECK-NEXT: fdiv <4 x float> {{%[0-9]+}}, [[KEPT]]
define void @inverts(ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %a.at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %a.at
  %inverse = fdiv float 1.0, %x
  store float %inverse, ptr %a.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}
