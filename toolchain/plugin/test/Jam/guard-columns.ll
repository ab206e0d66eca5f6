; Lanes that walk down neighbouring columns need rows that are at least as long as the lanes are many.
; RUN: %ccwrap -passes='ccwrap<jams loop=columns factor=4 vector>' %s | %decide | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

define void @count_up(ptr %a, i64 %pitch, i64 %n) {
entry:
  br label %columns

columns:
  %i = phi i64 [ 0, %entry ], [ %i.next, %rows.end ]
  br label %rows

rows:
  %j = phi i64 [ 0, %columns ], [ %j.next, %rows ]
  %start = mul nsw i64 %j, %pitch
  %place = add nsw i64 %start, %i
  %a.at = getelementptr inbounds i32, ptr %a, i64 %place
  %x = load i32, ptr %a.at
  %more = add i32 %x, 1
  store i32 %more, ptr %a.at
  %j.next = add nuw nsw i64 %j, 1
  %j.done = icmp eq i64 %j.next, %n
  br i1 %j.done, label %rows.end, label %rows

rows.end:
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %columns

exit:
  ret void
}

; CHECK-LABEL: @long_enough(
; CHECK: {{^}}lanes
define void @long_enough() {
  call void @count_up(ptr inttoptr (i64 4096 to ptr), i64 4, i64 8)
  ret void
}

; CHECK-LABEL: @too_short(
; CHECK-NOT: {{^}}lanes
define void @too_short() {
  call void @count_up(ptr inttoptr (i64 4096 to ptr), i64 3, i64 8)
  ret void
}
