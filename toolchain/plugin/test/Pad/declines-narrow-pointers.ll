; Subscripts are recomputed in 64 bits.
; RUN: %ccwrap -passes='ccwrap<pad value=8>' %s -o %t | %reasons
; RUN: %unchanged

target triple = "i686-unknown-linux-gnu"

@grid = internal global [4 x [64 x i32]] zeroinitializer

; CHECK: ; writes declines pad: grid has addresses that are not 64 bits wide
define void @writes() {
  store i32 0, ptr @grid
  ret void
}
