; All lanes may update the same elements, if each element belongs to one trip of the inner loop.
; RUN: %ccwrap -passes='ccwrap<jams loop=rows factor=2>' %s | %decide | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

define void @add_rows(ptr noalias %totals, ptr %a, i64 %step, i64 %n) {
entry:
  br label %rows

rows:
  %i = phi i64 [ 0, %entry ], [ %i.next, %columns.end ]
  br label %columns

columns:
  %j = phi i64 [ 0, %rows ], [ %j.next, %columns ]
  %place = mul nsw i64 %j, %step
  %a.at = getelementptr inbounds [64 x float], ptr %a, i64 %i, i64 %j
  %x = load float, ptr %a.at
  %totals.at = getelementptr inbounds float, ptr %totals, i64 %place
  %total = load float, ptr %totals.at
  %sum = fadd float %total, %x
  store float %sum, ptr %totals.at
  %j.next = add nuw nsw i64 %j, 1
  %j.done = icmp eq i64 %j.next, %n
  br i1 %j.done, label %columns.end, label %columns

columns.end:
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %rows

exit:
  ret void
}

; CHECK-LABEL: @own_elements(
; CHECK: {{^}}lanes
define void @own_elements() {
  call void @add_rows(ptr inttoptr (i64 4096 to ptr), ptr inttoptr (i64 8192 to ptr), i64 1, i64 8)
  ret void
}

; CHECK-LABEL: @one_element(
; CHECK-NOT: {{^}}lanes
define void @one_element() {
  call void @add_rows(ptr inttoptr (i64 4096 to ptr), ptr inttoptr (i64 8192 to ptr), i64 0, i64 8)
  ret void
}
