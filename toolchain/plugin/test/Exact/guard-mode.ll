; LLVM's vectoriser computes what a condition leaves out. So its loop runs only while all floating-point traps are
; masked, and a scalar twin runs otherwise.
; RUN: %ccwrap -passes='ccwrap<loops loop=vector width=4; loops loop=scalar unroll=2; finish>' %s \
; RUN:   | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @vectorised(
; CHECK: [[MODE:%[0-9]+]] = call i32 asm "stmxcsr
; CHECK-NEXT: [[MASKS:%[0-9]+]] = and i32 [[MODE]], 8064
; CHECK-NEXT: [[USUAL:%[0-9]+]] = icmp eq i32 [[MASKS]], 8064
; CHECK-NEXT: br i1 [[USUAL]], label %{{.+}}, label %[[TWIN:[a-z0-9]+]],
; CHECK: fdiv <4 x float>
; CHECK: {{^}}[[TWIN]]:
; CHECK-NOT: x float>
; CHECK: fdiv float
define void @vectorised(ptr %a, i64 %n) "ccwrap.any-work" "ccwrap.no-gate" {
entry:
  br label %vector

vector:
  %i = phi i64 [ 0, %entry ], [ %i.next, %vector ]
  %a.at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %a.at
  %zero = fcmp oeq float %x, 0.0
  %inverse = fdiv float 1.0, %x
  %result = select i1 %zero, float 0.0, float %inverse
  store float %result, ptr %a.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %vector

exit:
  ret void
}

; A loop that stays scalar needs no twin.
; CHECK-LABEL: @stays_scalar(
; CHECK-NOT: stmxcsr
; CHECK: ret float
define float @stays_scalar(float %first, i64 %n) "ccwrap.any-work" "ccwrap.no-gate" {
entry:
  br label %scalar

scalar:
  %i = phi i64 [ 0, %entry ], [ %i.next, %scalar ]
  %x = phi float [ %first, %entry ], [ %result, %scalar ]
  %zero = fcmp oeq float %x, 0.0
  %inverse = fdiv float 1.0, %x
  %result = select i1 %zero, float 0.0, float %inverse
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %scalar

exit:
  ret float %result
}
