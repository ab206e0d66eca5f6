; Scalar integer choices become branches, on frozen values.
; RUN: %ccwrap -passes='ccwrap<conditions value=branch>' %s | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @chooses(
; CHECK-NEXT: [[WHICH:%[0-9]+]] = freeze i1 %which
; CHECK-NEXT: br i1 [[WHICH]], label %[[THEN:[0-9]+]],
; CHECK: phi i32 [ %y, %0 ], [ %x, %[[THEN]] ]
define i32 @chooses(i1 %which, i32 %x, i32 %y) {
  %chosen = select i1 %which, i32 %x, i32 %y
  ret i32 %chosen
}

; CHECK-LABEL: @clamps(
; CHECK-NEXT: [[X:%[0-9]+]] = freeze i32 %x
; CHECK-NEXT: [[OVER:%[0-9]+]] = icmp slt i32 255, [[X]]
; CHECK-NEXT: br i1 [[OVER]], label %[[THEN:[0-9]+]], {{.*}} !prof [[RARE:![0-9]+]]
; CHECK: phi i32 [ [[X]], %0 ], [ 255, %[[THEN]] ]
define i32 @clamps(i32 %x) {
  %clamped = call i32 @llvm.smin.i32(i32 %x, i32 255)
  ret i32 %clamped
}

; CHECK-LABEL: @saturates(
; CHECK: call { i16, i1 } @llvm.sadd.with.overflow.i16
; CHECK: br i1 {{.*}} !prof [[RARE]]
; CHECK: [[SIGN:%[0-9]+]] = ashr i16 {{%[0-9]+}}, 15
; CHECK-NEXT: xor i16 [[SIGN]], -32768
define i16 @saturates(i16 %x, i16 %y) {
  %sum = call i16 @llvm.sadd.sat.i16(i16 %x, i16 %y)
  ret i16 %sum
}

; CHECK-LABEL: @floats(
; CHECK-NEXT: select i1 %which
define float @floats(i1 %which, float %x, float %y) {
  %chosen = select i1 %which, float %x, float %y
  ret float %chosen
}

; CHECK: [[RARE]] = !{!"branch_weights", i32 1, i32 30}
