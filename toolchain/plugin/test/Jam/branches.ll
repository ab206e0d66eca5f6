; Where lanes may disagree, they use a mask, or go on together only if they agree.
; RUN: %ccwrap -passes='ccwrap<jams loop=each factor=4 vector>' %s | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @masked(
; CHECK: icmp slt <4 x i32>
; CHECK: call void @llvm.masked.store.v4i32
define void @masked(ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %a.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %a.at
  %negative = icmp slt i32 %x, 0
  br i1 %negative, label %clears, label %latch

clears:
  store i32 0, ptr %a.at
  br label %latch

latch:
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; A division may trap, so a lane that is left out must not make it.
; CHECK-LABEL: @divides(
; CHECK: [[ALL:%[0-9]+]] = call i1 @llvm.vector.reduce.and.v4i1
; CHECK-NEXT: [[ANY:%[0-9]+]] = call i1 @llvm.vector.reduce.or.v4i1
; CHECK-NEXT: [[AGREED:%[0-9]+]] = icmp eq i1 [[ALL]], [[ANY]]
; CHECK-NEXT: br i1 [[AGREED]]
; CHECK-COUNT-4: udiv i32 1000,
define void @divides(ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %a.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %a.at
  %zero = icmp eq i32 %x, 0
  br i1 %zero, label %latch, label %inverts

inverts:
  %quotient = udiv i32 1000, %x
  store i32 %quotient, ptr %a.at
  br label %latch

latch:
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; CHECK-LABEL: @seldom(
; CHECK: [[SOME:%[0-9]+]] = call i1 @llvm.vector.reduce.or.v4i1
; CHECK-NEXT: br i1 [[SOME]]
; CHECK: [[QUOTIENTS:%[0-9]+]] = fdiv <4 x float>
; CHECK: phi <4 x float> [ [[QUOTIENTS]], {{.*}} [ zeroinitializer,
define void @seldom(ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %a.at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %a.at
  %large = fcmp ogt float %x, 8.0
  br i1 %large, label %inverts, label %latch

inverts:
  %quotient = fdiv float 64.0, %x
  br label %latch

latch:
  %y = phi float [ %x, %each ], [ %quotient, %inverts ]
  store float %y, ptr %a.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}
