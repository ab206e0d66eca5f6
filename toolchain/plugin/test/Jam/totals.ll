; An integer total starts from 0 in each lane's inner loop, and the lanes then add their parts in turn.
; RUN: %ccwrap -passes='ccwrap<jams loop=rows factor=2>' %s | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

; CHECK: {{^}}lanes:
; CHECK: [[TOTAL:%[0-9]+]] = phi i32 [ 7,
; CHECK-COUNT-2: phi i32 [ 0,
; CHECK: [[FIRST:%[0-9]+]] = add i32 [[TOTAL]],
; CHECK: add i32 [[FIRST]],
define i32 @total(ptr %a, i64 %n) {
entry:
  br label %rows

rows:
  %i = phi i64 [ 0, %entry ], [ %i.next, %columns.end ]
  %total = phi i32 [ 7, %entry ], [ %sum.next, %columns.end ]
  br label %columns

columns:
  %j = phi i64 [ 0, %rows ], [ %j.next, %columns ]
  %sum = phi i32 [ %total, %rows ], [ %sum.next, %columns ]
  %a.at = getelementptr inbounds [64 x i32], ptr %a, i64 %i, i64 %j
  %x = load i32, ptr %a.at
  %sum.next = add nsw i32 %sum, %x
  %j.next = add nuw nsw i64 %j, 1
  %j.done = icmp eq i64 %j.next, 64
  br i1 %j.done, label %columns.end, label %columns

columns.end:
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %rows

exit:
  ret i32 %sum.next
}
