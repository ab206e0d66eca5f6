; A nest that writes records gets versions for 1 to 4 fields. Any other gets versions only with `all`.
; RUN: %ccwrap -passes='ccwrap<counts value=records>' %s | FileCheck %s --check-prefix=RECORDS
; RUN: %ccwrap -passes='ccwrap<counts value=all>' %s | FileCheck %s --check-prefix=ALL --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

; RECORDS: ; rows declines counts: it has no small inner loop whose count is one number, fixed around it
; RECORDS-LABEL: @records(
; RECORDS: switch i64
; RECORDS-NEXT: i64 1, label
; RECORDS-NEXT: i64 2, label
; RECORDS-NEXT: i64 3, label
; RECORDS-NEXT: i64 4, label
; RECORDS-NEXT: ]
; RECORDS: icmp eq i64 %c.next{{.*}}, 3
define void @records(ptr %y, i64 %n, i64 %width) {
entry:
  br label %outer

outer:
  %i = phi i64 [ 0, %entry ], [ %i.next, %inner.end ]
  %row = mul nsw i64 %i, %width
  br label %inner

inner:
  %c = phi i64 [ 0, %outer ], [ %c.next, %inner ]
  %index = add nsw i64 %row, %c
  %at = getelementptr inbounds i64, ptr %y, i64 %index
  store i64 %i, ptr %at
  %c.next = add nuw nsw i64 %c, 1
  %c.done = icmp eq i64 %c.next, %width
  br i1 %c.done, label %inner.end, label %inner

inner.end:
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %outer

exit:
  ret void
}

; ALL-LABEL: @rows(
; ALL: i64 16, label
define void @rows(ptr %y, i64 %n, i64 %width) {
entry:
  br label %outer

outer:
  %i = phi i64 [ 0, %entry ], [ %i.next, %inner.end ]
  br label %inner

inner:
  %c = phi i64 [ 0, %outer ], [ %c.next, %inner ]
  %at = getelementptr inbounds [99 x i64], ptr %y, i64 %i, i64 %c
  store i64 %i, ptr %at
  %c.next = add nuw nsw i64 %c, 1
  %c.done = icmp eq i64 %c.next, %width
  br i1 %c.done, label %inner.end, label %inner

inner.end:
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %outer

exit:
  ret void
}
