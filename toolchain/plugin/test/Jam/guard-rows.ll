; The check walks a table of row pointers, and wants each row of 64 bytes to be apart from its neighbours.
; RUN: %ccwrap -passes='ccwrap<jams loop=rows factor=2>' %s | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

; CHECK: [[SPARE:%[0-9]+]] = alloca ptr
; CHECK: {{^}}rows:

; Once a requirement has failed, it reads a place of its own and not the table.
; CHECK: {{^}}check:
; CHECK: [[ENTRY:%[0-9]+]] = select i1 {{%[0-9]+}}, ptr {{%[0-9]+}}, ptr [[SPARE]]
; CHECK-NEXT: load ptr, ptr [[ENTRY]]
; CHECK: [[MINE:%[0-9]+]] = freeze i64
; CHECK-NEXT: [[MY_END:%[0-9]+]] = add i64 [[MINE]], 63
; CHECK: load ptr
; CHECK: [[THEIRS:%[0-9]+]] = freeze i64
; CHECK-NEXT: [[THEIR_END:%[0-9]+]] = add i64 [[THEIRS]], 63
; CHECK-NEXT: [[BELOW:%[0-9]+]] = icmp slt i64 [[MY_END]], [[THEIRS]]
; CHECK-NEXT: [[ABOVE:%[0-9]+]] = icmp slt i64 [[THEIR_END]], [[MINE]]
; CHECK-NEXT: or i1 [[BELOW]], [[ABOVE]]
; CHECK: {{^}}lanes:
define void @number(ptr noalias %table, i64 %height) {
entry:
  br label %rows

rows:
  %i = phi i64 [ 0, %entry ], [ %i.next, %columns.end ]
  %table.at = getelementptr inbounds ptr, ptr %table, i64 %i
  %row = load ptr, ptr %table.at
  %value = trunc i64 %i to i32
  br label %columns

columns:
  %j = phi i64 [ 0, %rows ], [ %j.next, %columns ]
  %row.at = getelementptr inbounds i32, ptr %row, i64 %j
  store i32 %value, ptr %row.at
  %j.next = add nuw nsw i64 %j, 1
  %j.done = icmp eq i64 %j.next, 16
  br i1 %j.done, label %columns.end, label %columns

columns.end:
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %height
  br i1 %i.done, label %exit, label %rows

exit:
  ret void
}
