; Rows from a table are tiled as one matrix, if a loop over the table finds them evenly spaced.
; REQUIRES: polly
; RUN: %ccwrap -passes='ccwrap<nests loop=columns sizes=16>' %s | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

; CHECK: sdiv i64 {{%[0-9]+}}, 4
; CHECK-NEXT: [[PITCH:%[0-9]+]] = freeze i64
; CHECK-NEXT: [[BYTES:%[0-9]+]] = mul i64 [[PITCH]], 4
; CHECK: [[ALLOWED:%[0-9]+]] = and i1 {{%[0-9]+}}, [[ALL_EVEN:%[0-9]+]]
; CHECK-NEXT: call ptr asm "", "=r,0"(i64 [[FIRST:%[0-9]+]])
; CHECK-NEXT: br i1 [[ALLOWED]]
; CHECK: {{^}}check:
; CHECK: [[OFFSET:%[0-9]+]] = mul i64 {{%[0-9]+}}, [[BYTES]]
; CHECK-NEXT: [[EXPECTED:%[0-9]+]] = add i64 [[FIRST]], [[OFFSET]]
; CHECK-NEXT: [[EVEN:%[0-9]+]] = icmp eq i64 {{%[0-9]+}}, [[EXPECTED]]
; CHECK-NEXT: [[ALL_EVEN]] = and i1 {{%[0-9]+}}, [[EVEN]]
; CHECK: polly.loop_header
define void @count_up(ptr noalias %table) {
entry:
  br label %columns

columns:
  %i = phi i64 [ 0, %entry ], [ %i.next, %rows.end ]
  br label %rows

rows:
  %j = phi i64 [ 0, %columns ], [ %j.next, %rows ]
  %table.at = getelementptr inbounds ptr, ptr %table, i64 %j
  %row = load ptr, ptr %table.at
  %row.at = getelementptr inbounds i32, ptr %row, i64 %i
  %x = load i32, ptr %row.at
  %more = add i32 %x, 1
  store i32 %more, ptr %row.at
  %j.next = add nuw nsw i64 %j, 1
  %j.done = icmp eq i64 %j.next, 256
  br i1 %j.done, label %rows.end, label %rows

rows.end:
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, 256
  br i1 %i.done, label %exit, label %columns

exit:
  ret void
}
