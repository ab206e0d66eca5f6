; Blocks of one matrix may lie side by side, if they keep to different columns. A row has 256 bytes, and a block 32.
; RUN: %ccwrap -passes='ccwrap<jams loop=rows factor=2>' %s | %decide | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

define void @copy_block(ptr %out, ptr %a) {
entry:
  br label %rows

rows:
  %i = phi i64 [ 0, %entry ], [ %i.next, %columns.end ]
  br label %columns

columns:
  %j = phi i64 [ 0, %rows ], [ %j.next, %columns ]
  %a.at = getelementptr inbounds [64 x float], ptr %a, i64 %i, i64 %j
  %x = load float, ptr %a.at
  %out.at = getelementptr inbounds [64 x float], ptr %out, i64 %i, i64 %j
  store float %x, ptr %out.at
  %j.next = add nuw nsw i64 %j, 1
  %j.done = icmp eq i64 %j.next, 8
  br i1 %j.done, label %columns.end, label %columns

columns.end:
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, 8
  br i1 %i.done, label %exit, label %rows

exit:
  ret void
}

; CHECK-LABEL: @side_by_side(
; CHECK: {{^}}lanes
define void @side_by_side() {
  call void @copy_block(ptr inttoptr (i64 4128 to ptr), ptr inttoptr (i64 4096 to ptr))
  ret void
}

; CHECK-LABEL: @column_shared(
; CHECK-NOT: {{^}}lanes
define void @column_shared() {
  call void @copy_block(ptr inttoptr (i64 4124 to ptr), ptr inttoptr (i64 4096 to ptr))
  ret void
}

; CHECK-LABEL: @reaches_the_next_row(
; CHECK-NOT: {{^}}lanes
define void @reaches_the_next_row() {
  call void @copy_block(ptr inttoptr (i64 4324 to ptr), ptr inttoptr (i64 4096 to ptr))
  ret void
}
