; Under -ffast-math both copies get one order of operations, and no leave to change it.
; RUN: %ccwrap -passes='ccwrap<clone value=avx2; finish>' %s \
; RUN:   | FileCheck %s --implicit-check-not='fadd fast' --implicit-check-not='call {{.*}}vector.reduce'

target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: define internal float @total.avx2(
; CHECK: fadd <8 x float>
; CHECK-LABEL: define internal float @total.base(
; CHECK: fadd <8 x float>
define float @total(ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %sum = phi float [ 0.0, %entry ], [ %sum.next, %each ]
  %a.at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %a.at
  %sum.next = fadd fast float %sum, %x
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret float %sum.next
}
