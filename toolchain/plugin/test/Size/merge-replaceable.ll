; The dynamic linker may replace either function, so neither jumps to the other.
; RUN: printf '' > %t
; RUN: %ccwrap -ccwrap-steps=%t -ccwrap-merge -passes='default<O1>' %s | FileCheck %s

; CHECK: define internal i32 @ccwrap.merged(
; CHECK-COUNT-2: tail call i32 @ccwrap.merged(
define i32 @first(i32 %x) {
  %square = mul i32 %x, %x
  %sum = xor i32 %square, %x
  ret i32 %sum
}

define i32 @second(i32 %x) {
  %square = mul i32 %x, %x
  %sum = xor i32 %square, %x
  ret i32 %sum
}
