; Rows grow, and every function that uses the array follows, even one with no plan.
; RUN: %ccwrap -passes='ccwrap<pad value=2 in=reads; pad value=2 in=local>' %s \
; RUN:   | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

; CHECK: @table = internal global [2 x [4 x i32]]
; CHECK-SAME: [i32 1, i32 2, i32 0, i32 0], [4 x i32] [i32 3, i32 4, i32 0, i32 0]]
@table = internal global [2 x [2 x i32]] [[2 x i32] [i32 1, i32 2], [2 x i32] [i32 3, i32 4]]

; CHECK-LABEL: @reads(
; CHECK-NEXT: [[LOW:%.+]] = trunc i64 %i to i32
; CHECK-NEXT: [[I:%.+]] = sext i32 [[LOW]] to i64
; CHECK-NEXT: [[ROW:%.+]] = getelementptr inbounds [4 x i32], ptr @table, i64 [[I]]
; CHECK-NEXT: [[AT:%.+]] = getelementptr inbounds i8, ptr [[ROW]], i64 4
; CHECK-NEXT: load i32, ptr [[AT]]
define i32 @reads(i64 %i) {
  %table.at = getelementptr inbounds [2 x i32], ptr @table, i64 %i, i64 1
  %x = load i32, ptr %table.at
  ret i32 %x
}

; CHECK-LABEL: @writes(
; CHECK: getelementptr inbounds [4 x i32], ptr @table
define void @writes(i64 %i) {
  %table.at = getelementptr inbounds [2 x i32], ptr @table, i64 %i, i64 0
  store i32 0, ptr %table.at
  ret void
}

; A memset covers the padding between its rows too.
; CHECK-LABEL: @local(
; CHECK: %grid = alloca [4 x [66 x i32]]
; CHECK: call void @llvm.memset{{.*}} i8 0, i64 1056,
define void @local() norecurse {
  %grid = alloca [4 x [64 x i32]]
  call void @llvm.memset.p0.i64(ptr %grid, i8 0, i64 1024, i1 false)
  ret void
}
