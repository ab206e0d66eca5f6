; Of two paddings for one array, the larger wins.
; RUN: %ccwrap -passes='ccwrap<pad value=4 in=modest; pad value=8 in=greedy>' %s -o %t | %reasons
; RUN: %ccwrap -passes='ccwrap<pad value=8 in=greedy>' %s -o %t.plain
; RUN: %unchanged-from-plain
; RUN: FileCheck %s --check-prefix=LARGER < %t

target triple = "x86_64-unknown-linux-gnu"

; LARGER: @grid = internal global [4 x [72 x i32]]
@grid = internal global [4 x [64 x i32]] zeroinitializer

; CHECK: ; modest declines pad: grid is padded by 8 for another function
define void @modest() {
  store i32 0, ptr @grid
  ret void
}

define void @greedy() {
  store i32 1, ptr @grid
  ret void
}
