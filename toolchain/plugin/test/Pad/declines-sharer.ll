; Every function that uses the array must be open to rewriting.
; RUN: %ccwrap -passes='ccwrap<pad value=8 in=asks>' %s -o %t | %reasons
; RUN: %unchanged

target triple = "x86_64-unknown-linux-gnu"

@grid = internal global [4 x [64 x i32]] zeroinitializer
@label = global ptr blockaddress(@fixed, %target)

; CHECK: ; asks declines pad: grid is also used by fixed, where other code uses the addresses of its labels
define void @asks() {
  store i32 0, ptr @grid
  ret void
}

define void @fixed() {
entry:
  br label %target

target:
  store i32 1, ptr @grid
  ret void
}
