; A column that may lie outside its row is divided at run time, so that it still finds the same element.
; RUN: %ccwrap -passes='ccwrap<pad value=2 in=place>' %s | %decide | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

@digits = internal constant [3 x [2 x i8]] [[2 x i8] c"\01\02", [2 x i8] c"\03\04", [2 x i8] c"\05\06"]

; CHECK-LABEL: define i8 @place(
; CHECK: getelementptr inbounds [4 x i8], ptr @digits
define i8 @place(i64 %row, i32 %column) {
  %j = sext i32 %column to i64
  %digits.at = getelementptr inbounds [2 x i8], ptr @digits, i64 %row, i64 %j
  %x = load i8, ptr %digits.at
  ret i8 %x
}

; CHECK-LABEL: @beyond_the_row(
; CHECK-NEXT: ret i8 6
define i8 @beyond_the_row() {
  %x = call i8 @place(i64 1, i32 3)
  ret i8 %x
}

; CHECK-LABEL: @before_the_row(
; CHECK-NEXT: ret i8 2
define i8 @before_the_row() {
  %x = call i8 @place(i64 1, i32 -1)
  ret i8 %x
}
