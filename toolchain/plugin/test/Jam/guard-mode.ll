; Lanes that a mask leaves out still compute. So they run only while all floating-point traps are masked, in bits 7 to
; 12 of MXCSR, and they get an operand that raises nothing.
; RUN: %ccwrap -passes='ccwrap<jams loop=each factor=4 vector>' %s | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @conditional(
; CHECK: [[MODE:%[0-9]+]] = call i32 asm "stmxcsr
; CHECK-NEXT: [[MASKS:%[0-9]+]] = and i32 [[MODE]], 8064
; CHECK-NEXT: [[USUAL:%[0-9]+]] = icmp eq i32 [[MASKS]], 8064
; CHECK: [[ALLOWED:%[0-9]+]] = and i1 {{%[0-9]+}}, [[USUAL]]
; CHECK-NEXT: br i1 [[ALLOWED]]
; CHECK: {{^}}lanes:
; CHECK: [[CALM:%[0-9]+]] = select <4 x i1> {{.*}}float 1.000000e+00
; CHECK-NEXT: [[KEPT:%[0-9]+]] = call <4 x float> @llvm.arithmetic.fence.v4f32(<4 x float> [[CALM]])
; CHECK-NEXT: fdiv <4 x float> {{.*}}, [[KEPT]]
define void @conditional(ptr %a, i64 %n) "ccwrap.any-work" "ccwrap.no-gate" {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %a.at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %a.at
  %zero = fcmp oeq float %x, 0.0
  br i1 %zero, label %latch, label %inverts

inverts:
  %inverse = fdiv float 1.0, %x
  store float %inverse, ptr %a.at
  br label %latch

latch:
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; CHECK-LABEL: @unconditional(
; CHECK-NOT: stmxcsr
; CHECK: fdiv <4 x float>
define void @unconditional(ptr %a, i64 %n) "ccwrap.any-work" "ccwrap.no-gate" {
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
