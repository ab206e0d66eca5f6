; A choice becomes a saturating instruction only where every case agrees with that.
; RUN: %ccwrap -passes='ccwrap<fixed_point>' %s | FileCheck %s --implicit-check-not=declines

target triple = "hexagon-unknown-linux-musl"

; CHECK: ; strict declines fixed_point: nothing in it saturates or rounds as an instruction does
; CHECK: ; other_limit declines fixed_point: nothing in it saturates or rounds as an instruction does

; CHECK-LABEL: @sum(
; CHECK-NEXT: [[SUM:%.*]] = call i32 @llvm.hexagon.A2.addsat(i32 %a, i32 %b)
; CHECK-NEXT: ret i32 [[SUM]]
define i32 @sum(i32 %a, i32 %b) {
  %s = add nsw i32 %a, %b
  %mixed = xor i32 %a, %b
  %alike = icmp sgt i32 %mixed, -1
  %turn = xor i32 %s, %a
  %turned = icmp slt i32 %turn, 0
  %over = select i1 %alike, i1 %turned, i1 false
  %sign = ashr i32 %a, 31
  %limit = xor i32 %sign, 2147483647
  %r = select i1 %over, i32 %limit, i32 %s
  ret i32 %r
}

; This one wraps when a equals b.
define i32 @strict(i32 %a, i32 %b) {
  %s = add nsw i32 %a, %b
  %mixed = xor i32 %a, %b
  %alike = icmp sgt i32 %mixed, 0
  %turn = xor i32 %s, %a
  %turned = icmp slt i32 %turn, 0
  %over = select i1 %alike, i1 %turned, i1 false
  %sign = ashr i32 %a, 31
  %limit = xor i32 %sign, 2147483647
  %r = select i1 %over, i32 %limit, i32 %s
  ret i32 %r
}

define i32 @other_limit(i32 %a) {
  %low = call i32 @llvm.smin.i32(i32 %a, i32 32767)
  %r = call i32 @llvm.smax.i32(i32 %low, i32 -32767)
  ret i32 %r
}
