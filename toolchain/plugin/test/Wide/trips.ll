; A wide loop takes two vectors a trip, and then one if that many elements are left. No narrower vector follows.
; RUN: %ccwrap -passes='ccwrap<clone value=avx2; finish>' %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: define internal void @fill.avx2(
; CHECK: icmp ult i64 %n, 8
; CHECK-COUNT-3: store <8 x float>
; CHECK-NOT: store <
; CHECK-LABEL: define internal void @fill.base(
define void @fill(ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %a.at = getelementptr inbounds float, ptr %a, i64 %i
  store float 1.0, ptr %a.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}
