; The function becomes a jump to one of two local copies, and each is vectorised for its own instruction set.
; RUN: %ccwrap -passes='ccwrap<clone value=avx2; finish>' %s | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

; CHECK: define void @halve({{.*}} [[ENTRY:#[0-9]+]] {
; CHECK-NEXT: call void asm sideeffect {{.*}}(ptr @ccwrap.cpu, ptr @halve.avx2, ptr @halve.base, ptr @ccwrap.probe)
; CHECK-NEXT: unreachable
; CHECK: define internal void @halve.avx2({{.*}} [[WIDE:#[0-9]+]] {
; CHECK: fmul <8 x float>
; CHECK: define internal void @halve.base({{.*}} !section_prefix
; CHECK-NOT: <8 x float>
; CHECK: fmul <4 x float>
; CHECK: attributes [[ENTRY]] = { naked noinline
; CHECK: attributes [[WIDE]] = {
; CHECK-SAME: "target-features"="+sse2,+sse3,+ssse3,+sse4.1,+sse4.2,+popcnt,+movbe,+avx,+avx2,+bmi,+bmi2,+lzcnt"
define void @halve(ptr %a, i64 %n) "target-features"="+sse2" {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %a.at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %a.at
  %half = fmul float %x, 0.5
  store float %half, ptr %a.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}
