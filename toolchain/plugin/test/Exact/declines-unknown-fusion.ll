; A multiply-add cannot be written out where it is not known whether the target fuses it.
; RUN: %ccwrap -passes='ccwrap<loops loop=each unroll=2>' %s -o %t | %reasons
; RUN: %unchanged

target triple = "riscv64-unknown-linux-gnu"

; CHECK: ; squares declines loops: on this target a multiply-add is fused or not according to the plan; try -ffp-contract=off
define void @squares(ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %a.at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %a.at
  %y = call float @llvm.fmuladd.f32(float %x, float %x, float 1.0)
  store float %y, ptr %a.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}
